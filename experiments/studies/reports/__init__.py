"""reports/ and the README's figures, from stored results alone."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..results import load_results
from ..settings import HERE, STUDIES
from . import alignment, choosing, published, tool_or_judge
from .page import Block, Picture, provenance, table

ROOT = HERE.parents[1]
_STUDIES = {
    "published": published,
    "alignment": alignment,
    "tool-or-judge": tool_or_judge,
    "choosing": choosing,
}
_FIGURES = re.compile(r"(?<=<!-- figures -->).*?(?=<!-- /figures -->)", re.DOTALL)
_GENERATED = "<!-- Written by `python -m experiments.studies build`. Do not edit. -->"


def outputs() -> Iterator[tuple[Path, str | Picture]]:
    """Every generated file, with its text or the picture to draw."""
    results, folder = load_results(), ROOT / "reports"
    index = []
    for name, study in _STUDIES.items():
        settings = STUDIES[name]
        blocks = [*study.report(results, settings), *provenance(settings["runs"], results)]
        yield folder / f"{name}.md", _page(study.TITLE, blocks)
        yield from ((folder / each.file, each) for each in blocks if isinstance(each, Picture))
        index.append([f"[{study.TITLE}]({name}.md)", study.__doc__])
    how = "[How to repeat them](../docs/studies.md)."
    yield folder / "README.md", _page("Studies", [table(["Study", "Subject"], index), how])
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    figures = "\n\n".join(alignment.headline(results, STUDIES["alignment"]))
    yield ROOT / "README.md", _FIGURES.sub(lambda _: f"\n\n{figures}\n\n", readme)


def write() -> None:
    made = dict(outputs())
    for path in set(ROOT.glob("reports/figures/*.svg")) - made.keys():
        path.unlink()
    for path, content in made.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Picture):
            content.save(path)
        else:
            path.write_text(content, encoding="utf-8")


def _page(title: str, blocks: list[Block]) -> str:
    return "\n\n".join(map(str, [_GENERATED, f"# {title}", *blocks])) + "\n"
