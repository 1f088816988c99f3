"""The parts that every report is made of."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from samejudge.stats import Estimate, Interval, Value

from ..results import TOOLS, Results
from ..settings import PLANS

type Block = str | Picture

PAIRS = {(a, b): f"{TOOLS[a]} and {TOOLS[b]}" for a, b in combinations(TOOLS, 2)}
NOT_RUN = "not run"

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "samejudge",
}
_CREDIT = """\
- **CLAPNQ** (Rosenthal, Sil, Florian and Roukos, [2024](https://arxiv.org/abs/2404.02103)), with \
the ratings released in [InspectorRAGet](https://github.com/IBM/InspectorRAGet) (Fadnis and \
others, 2025) under Apache-2.0. CLAPNQ credits its annotation to Mohamed Nasr, Chie Ugumori, Eva \
Maria Wolfe, Hee Dong Lee, Joekie Gurski, Marina Variano and Roxana Passaro.
- **MTRAG** (Katsis and others, [2025](https://doi.org/10.1162/TACL.a.19)), under Apache-2.0. It \
credits its conversations to the same seven people and Tamara Henderson. Both releases identify \
the raters of an answer only by number.
- **BEGIN** (Dziri, Rashkin, Linzen and Reitter, [2021](https://arxiv.org/abs/2105.00071)), under \
CC BY 4.0, labelled by annotators whom the release does not name. Its dialogues are from Wizard of \
Wikipedia (Dinan and others)."""


@dataclass(frozen=True)
class Picture:
    name: str
    description: str
    draw: Callable[[Figure], None]
    height: float = 3

    @property
    def file(self) -> str:
        return f"figures/{self.name}.svg"

    def save(self, path: Path) -> None:
        with matplotlib.style.context(["default", _STYLE]):
            figure = Figure((8.5, self.height), layout="constrained")
            self.draw(figure)
            figure.savefig(path, metadata={"Date": None, "Creator": None})

    def __str__(self) -> str:
        return f"![{self.description}]({self.file})"


def table(headings: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    cells = [headings, ["---"] * len(headings), *lines]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in cells)


def bullets(*items: str) -> str:
    return "\n".join(f"- {item}" for item in items)


def number(value: Value | float, form: str = "z.3f") -> str:
    plain = value.value if isinstance(value, Estimate) else value
    return format(plain, form) if isinstance(plain, float) and pd.notna(plain) else "undefined"


def estimate(value: Value, form: str = "z.3f") -> str:
    """A value with its 95% interval, where it has one."""
    if isinstance(value, Estimate) and isinstance(found := value.interval, Interval):
        return f"{number(value, form)} ({found.low:{form}} to {found.high:{form}})"
    return number(value, form)


def not_run(name: str) -> str:
    return f"This part was {NOT_RUN}. `python -m experiments.studies run {name}` runs it."


def provenance(names: Sequence[str], results: Results) -> Iterator[Block]:
    """A report's last sections: its judges, its runs and whose labels it uses."""
    plans = {name: PLANS[name] for name in names}
    yield "## Judges and runs"
    judges = {plan.judge.title: plan.judge.about for plan in plans.values()}
    yield bullets(*(f"**{title.capitalize()}.** {about}" for title, about in judges.items()))
    yield "Two results are comparable when their signatures match."
    yield bullets(
        *(
            f"{plan.title}, under {plan.judge.title}: "
            + (f"`{results[name].info['signature']}`" if name in results else f"{NOT_RUN}.")
            for name, plan in plans.items()
        )
    )
    yield (
        "The [bundled cases](../docs/cases.md) are model-written and model-labelled. "
        "No prompt was tuned on them or on any other row here."
    )
    if any(plan.public for plan in plans.values()):
        yield "## Whose labels these are"
        yield _CREDIT
