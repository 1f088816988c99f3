"""settings.toml, and the runs that it describes."""

import tomllib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

import samejudge
from samejudge.data.cases import bundled_cases

from . import datasets

HERE = Path(__file__).parent
_SETTINGS = tomllib.loads((HERE / "settings.toml").read_text(encoding="utf-8"))


class Judge(BaseModel, extra="forbid"):
    title: str
    about: str
    options: dict[str, Any]


class Plan(BaseModel, extra="forbid"):
    """Which rows a run takes, and how it scores them."""

    title: str
    judge: Judge
    command: Literal["run", "replay", "probe"] = "run"
    public: str | None = None
    where: dict[str, list[str | bool]] = {}
    options: dict[str, Any] = {}
    on_request: bool = False

    @property
    def ids(self) -> list[str]:
        if self.public:
            return (HERE / self.public).read_text(encoding="utf-8").split()
        cases = (asdict(row) | row.extra for row in bundled_cases().rows)
        return [c["id"] for c in cases if all(c[k] in among for k, among in self.where.items())]

    def execute(self, out: Path, upstream: Path | None, batch_results: Sequence[Path]) -> None:
        """Start the run in `out`, or resume it."""
        options = self.judge.options | self.options | {"out": out, "batch_results": batch_results}
        if self.command == "replay":
            samejudge.demo(recorded=True, **options)
        else:
            data = datasets.select(self.ids, upstream) if self.public else bundled_cases(self.ids)
            command = samejudge.probe if self.command == "probe" else samejudge.run
            command(data, **options)


PLANS = {
    name: Plan(**fields | {"judge": _SETTINGS["judges"][fields["judge"]]})
    for name, fields in _SETTINGS["runs"].items()
}
STUDIES: dict[str, dict[str, Any]] = _SETTINGS["studies"]
