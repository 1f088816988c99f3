"""What is kept of a run: ids, labels, scores and counts. Never text, claims or replies."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

import samejudge

from . import datasets
from .settings import HERE, PLANS, Plan

RESULTS = HERE / "results"
TOOLS = {"ragas": "Ragas", "deepeval": "DeepEval", "llamaindex": "LlamaIndex"}
VIEWS = ["native", "rescored", "evidence", "claims", "aligned"]
VERDICTS = ["supported", "misleading", "unsupported", "contradicted"]
"""From best to worst."""


@dataclass(frozen=True)
class Result:
    title: str
    folder: Path
    rows: pd.DataFrame
    """By id: the label, and a number shared by the answers to one question."""

    @property
    def info(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "run.json").read_bytes()))

    def table(self, name: str) -> pd.DataFrame:
        table = pd.read_csv(self.folder / f"{name}.csv")
        return table[table["id"].isin(self.rows.index)] if "id" in table else table

    def cells(self, view: str, metric: str = "faithfulness") -> pd.DataFrame:
        """By id and tool, the score or the status that stands in its place."""
        scores = self.table("scores")
        wide = scores[scores["metric"] == metric].pivot(index="id", columns="tool", values=view)
        return wide.reindex(self.rows.index)

    def scores(self, view: str, metric: str = "faithfulness") -> pd.DataFrame:
        return self.cells(view, metric).transform(pd.to_numeric, errors="coerce")

    def findings(self) -> pd.DataFrame:
        """By id, the reference's worst verdict and the kinds of fault that it named."""
        rows = self.table("verdicts").groupby("id")
        return rows.agg(
            verdict=("reference", lambda found: max(found, key=VERDICTS.index)),
            kind=("kind", lambda found: ", ".join(sorted(set(found.dropna())))),
        ).reindex(self.rows.index)

    def where(self, query: str, title: str) -> Self:
        return replace(self, title=title, rows=self.rows.query(query))


type Results = dict[str, Result]
"""By name, the runs that are stored."""


def load_results() -> Results:
    return {
        name: Result(plan.title, folder, pd.read_csv(folder / "rows.csv", index_col="id"))
        for name, plan in PLANS.items()
        if (folder := RESULTS / name).exists()
    }


def store(name: str, folder: Path) -> None:
    """Keep a finished run under `name`, if it is the run that the settings describe."""
    plan, run = PLANS[name], samejudge.load(folder)
    _verify(name, run)
    tables = {"rows": _rows(run, plan), "scores": _scores(run)}
    if "reference" in run.info.tools:
        tables["verdicts"] = _verdicts(run)
    if plan.command == "probe":
        tables["probes"] = samejudge.load_probe(folder).matrix
    shutil.rmtree(kept := RESULTS / name, ignore_errors=True)
    kept.mkdir(parents=True)
    info = run.info.model_dump_json(indent=2, exclude={"pin": {"base_url"}})
    (kept / "run.json").write_text(info + "\n", encoding="utf-8")
    for stem, table in tables.items():
        table.to_csv(kept / f"{stem}.csv", index=False, lineterminator="\n")


def _verify(name: str, run: samejudge.Run) -> None:
    plan, pin = PLANS[name], run.info.pin
    if run.info.status != "finished" or pin is None:
        raise samejudge.InputError(f"{run.path} is not a finished run.")
    if (judge := plan.judge.options["judge"]) not in (pin.provider, f"{pin.provider}:{pin.model}"):
        raise samejudge.InputError(f"{run.path} has the judge {pin.judge}; {name} takes {judge}.")
    # A probe's variants are named ROW~PROBE.
    if {each.partition("~")[0] for each in run.rows["id"]} != set(plan.ids):
        raise samejudge.InputError(f"{run.path} holds other rows than the settings give {name}.")


def _rows(run: samejudge.Run, plan: Plan) -> pd.DataFrame:
    rows = run.rows
    kept = rows[["id", "faithful"]].assign(question=rows["question"].factorize()[0])
    if plan.public:
        return kept.assign(source=rows["id"].map(datasets.source))
    return kept.join(rows.filter(["split", "expected_kind"]))


def _scores(run: samejudge.Run) -> pd.DataFrame:
    scores = run.scores.query("repeat == 0")
    cells = scores.assign(cell=scores["score"].astype(object).fillna(scores["status"]))
    wide = cells.pivot(index=["id", "metric", "tool"], columns="view", values="cell")
    return wide.filter(VIEWS).reset_index()


def _verdicts(run: samejudge.Run) -> pd.DataFrame:
    """By row, how many of the shared claims got each mix of verdicts. A tool passes or fails."""
    shared = "metric == 'faithfulness' and view == 'claims' and repeat == 0 and label.notna()"
    claims = run.claims.query(shared).set_index(["id", "position"])
    reference = claims[claims["tool"] == "reference"]
    mixes = reference[["label", "kind"]].rename(columns={"label": "reference"})
    for tool in TOOLS:
        verdicts = claims.loc[claims["tool"] == tool, "verdicts"]
        mixes[tool] = verdicts.map(lambda each: "pass" if "supported" in each else "fail")
    counted = mixes.droplevel("position").reset_index().value_counts(dropna=False, sort=False)
    return counted.reset_index(name="claims")
