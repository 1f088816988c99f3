"""run.json: what was run, on what, under which judge."""

from importlib.metadata import version
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from samejudge.core.pin import Pin
from samejudge.core.scores import REFERENCE, Metric
from samejudge.core.verdicts import Predicate

FORMAT = 1
"""Raise it, and add a migration, whenever an older folder would no longer read the same."""


class ToolInfo(BaseModel, frozen=True):
    title: str
    """The name in prose, such as "DeepEval"."""
    version: str | None = None
    tested: bool = True
    """False when the version lies outside the range that samejudge was tested with."""
    predicate: Predicate | None = None
    """What its native faithfulness score means."""
    whole_answer: bool = False
    """It judges the answer as one piece instead of claim by claim."""
    api: str | None = None
    """The classes or settings that the scores come from."""
    judge: str | None = None
    """Its judge where that is not the run's pin: imported scores, or a model of its own."""


class Usage(BaseModel, frozen=True):
    """What one tool's scores for one metric take, whether paid now or found in the ledger."""

    tool: str
    metric: Metric
    purpose: Literal["native", "alignment"]
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars. None when the price is unknown."""


class CheckResult(BaseModel, frozen=True):
    """How the judge did on the bundled known-answer cases."""

    fit: bool
    cases: int
    right: dict[str, int]
    """By tool, the cases that it decided as its own predicate requires."""
    wrong: dict[str, list[str]]
    """By tool, the ids of the others."""


class RunInfo(BaseModel, frozen=True):
    format: int = FORMAT
    samejudge: str = Field(default_factory=lambda: version("samejudge"))
    status: Literal["running", "unfinished", "finished"]
    data: str
    """The dataset's name."""
    data_hash: str = ""
    rows: int
    pin: Pin | None
    """None before the judge has been checked, and for imported scores without a common judge."""
    imported: bool = False
    """The scores come from other files or folders, and no judge was called."""
    tools: dict[str, ToolInfo]
    metrics: tuple[Metric, ...]
    predicate: Predicate = Predicate.ENTAILED
    repeats: int = 1
    thresholds: dict[str, float] = {}
    no_text: bool = False
    label_source: str | None = None
    labels_random: bool = False
    replies: str | None = None
    """Where the replies came from, when not live from the pinned judge."""
    check: CheckResult | None = None
    usage: tuple[Usage, ...] = ()
    notes: tuple[str, ...] = ()
    """What a reader must know of this run. Notes name rows and never quote them."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def signature(self) -> str:
        """One line that tells whether two results are comparable."""
        parts: dict[str, object] = {"judge": "not pinned"}
        if pin := self.pin:
            parts = {
                "judge": pin.judge,
                "temp": "unset" if pin.sent_temperature is None else f"{pin.sent_temperature:g}",
                "seed": "unset" if pin.sent_seed is None else pin.sent_seed,
            }
            if Metric.ANSWER_RELEVANCY in self.metrics:
                parts["embedder"] = pin.embedder.partition("@")[0]
        parts |= {"data": self.data_hash[:6], "predicate": self.predicate}
        parts |= {name: tool.version or "unknown" for name, tool in self.tools.items()}
        parts["samejudge"] = self.samejudge
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    @property
    def compared_tools(self) -> list[str]:
        return [name for name in self.tools if name != REFERENCE]
