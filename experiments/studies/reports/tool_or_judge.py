"""Whether a score moves more when the tool changes or when the judge does."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from samejudge import stats

from ..results import TOOLS, Result, Results
from ..settings import PLANS
from . import figures
from .measures import ENDS
from .page import PAIRS, Block, Picture, bullets, estimate, not_run, number, table

TITLE = "Tool or judge?"


def report(results: Results, settings: dict[str, Any]) -> Iterator[Block]:
    yield (
        "Three tools score the faithfulness of twenty bundled cases under two judges. A gap is the "
        "mean distance between two scores for a case, after changing either the tool or the judge."
    )
    yield "## The gaps"
    if missing := [name for name in settings["runs"] if name not in results]:
        yield from map(not_run, missing)
    else:
        yield from _gaps({PLANS[name].judge.title: results[name] for name in settings["runs"]})
    yield "## Rerun noise"
    yield (
        "The large model answered each request once, and a replay would show no noise at all. So "
        "part of every gap under it may be its own variation. On a live judge, "
        "`samejudge run --repeats 2` measures that."
    )
    if all(name in results for name in settings["reruns"]):
        yield from _noise(*(results[name] for name in settings["reruns"]))
    yield "## What this can show"
    yield bullets(
        "The two judges are far apart in size. Two strong judges would probably differ less.",
        "The cases are short, most have a planted fault, and they are too few for an interval.",
    )


def _noise(first: Result, second: Result) -> Iterator[Block]:
    gaps = {view: abs(first.scores(view) - second.scores(view))[list(TOOLS)] for view in ENDS}
    yield (
        f"The embedded judge scored {len(first.rows.index.intersection(second.rows.index))} cases "
        "twice, under one pin but in separate runs, where its requests came in another order."
    )
    yield table(
        ["View", "Scores in both runs", "Changed", "Mean gap"],
        (
            [view.capitalize(), str(len(both)), str(both.gt(0).sum()), number(both.mean())]
            for view, gap in gaps.items()
            for both in [gap.stack().dropna()]
        ),
    )


def _gaps(judges: Results) -> Iterator[Block]:
    scores = pd.concat(
        {
            (view, f"{tool}@{judge}"): result.scores(view)[tool]
            for view in ENDS
            for judge, result in judges.items()
            for tool in TOOLS
        },
        axis="columns",
    ).dropna()
    overall = {view: stats.judge_or_tool(pd.DataFrame(scores[view])) for view in ENDS}
    for view, found in overall.items():
        if isinstance(found, stats.Undefined):
            yield f"The comparison is {found}."
            return
        yield (
            f"**{view.capitalize()}**, changing the tool moves a score by "
            f"{estimate(found.tool_gap)} and changing the judge by {estimate(found.judge_gap)}."
        )
    yield f"All figures use the {len(scores)} cases that have every score, native and aligned."
    first, second = judges
    changes = {
        f"{name}, under {judge}": (f"{a}@{judge}", f"{b}@{judge}")
        for judge in judges
        for (a, b), name in PAIRS.items()
    } | {
        f"{name}, judge against judge": (f"{tool}@{first}", f"{tool}@{second}")
        for tool, name in TOOLS.items()
    }
    gaps = {
        view: stats.means(
            pd.DataFrame(
                {k: abs(scores[view, a] - scores[view, b]) for k, (a, b) in changes.items()}
            )
        ).mean
        for view in ENDS
    }
    yield Picture(
        "tool-or-judge", "The gap that each change makes", partial(figures.tool_or_judge, gaps)
    )
    yield table(
        ["Compared", "Gap, native", "Gap, aligned"],
        ([name, *(estimate(gaps[view][name]) for view in ENDS)] for name in changes),
    )
