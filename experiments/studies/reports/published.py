"""What others report for well-known examples, beside what the tools really give."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..results import TOOLS, Result, Results
from ..settings import PLANS
from .page import Block, bullets, not_run, number, table

TITLE = "The published cases"


def report(results: Results, settings: dict[str, Any]) -> Iterator[Block]:
    yield (
        "Each line gives a published result, that result as a test, and the tools' native "
        "faithfulness. `verdict` is the reference's worst verdict on the answer. The reference "
        "stands in for Openlayer and Weaviate, whose own products were not run."
    )
    for name in settings["runs"]:
        yield f"## Under {PLANS[name].judge.title}"
        if name in results:
            yield from _observed(results[name], settings["cases"])
        else:
            yield not_run(name)
    yield "## What this can show"
    yield bullets(
        "Every case is a reconstruction, and Jha's rest on a summary of his article (Sachin Jha, "
        '"Ragas vs DeepEval", 26 September 2025). None was adjusted to match its source.',
        "A result that does not recur here is not refuted: the judge, the wording and the tools' "
        "versions may all differ. It does show that the result is not a fixed trait of the tools.",
        "Each score is one judgement of one short answer, so it has no interval.",
    )


def _observed(result: Result, cases: dict[str, list[str]]) -> Iterator[Block]:
    relevancy = result.scores("native", "answer_relevancy").add_suffix("_relevancy")
    seen = result.scores("native").join(relevancy).join(result.findings())
    lines, outcomes = [], {}
    for case, (published, test) in cases.items():
        if case in seen.index:
            row = seen.loc[[case]].dropna(axis="columns")
            outcomes[case] = _outcome(row, test)
            found = row.iloc[0]
            scores = [number(found[t], ".2g") if t in found else "no score" for t in TOOLS]
            verdict = found.get("verdict", "none")
            lines.append([f"`{case}`", published, f"`{test}`", *scores, verdict, outcomes[case]])
    differing = [f"`{case}`" for case, outcome in outcomes.items() if outcome == "**no**"]
    yield f"{[*outcomes.values()].count('yes')} of {len(lines)} published results recur." + (
        f" These do not: {', '.join(differing)}." if differing else ""
    )
    yield table(["Case", "Published", "Test", *TOOLS.values(), "Verdict", "Recurs"], lines)


def _outcome(row: pd.DataFrame, test: str) -> str:
    try:
        return "yes" if len(row.query(test)) else "**no**"
    except pd.errors.UndefinedVariableError:
        return "no score"
