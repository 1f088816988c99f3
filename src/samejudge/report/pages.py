"""The report as HTML and as Markdown."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from samejudge.report.document import Document
from samejudge.report.quantities import decimal
from samejudge.report.tables.table import Table
from samejudge.report.text import markdown, one_line, printable
from samejudge.report.words import Names, count
from samejudge.store.info import RunInfo

_COMMAND = re.compile(r"`((?:samejudge|--)[a-z -]+)`")
"""The only markup in the report's own sentences."""


def _html_sentence(text: str) -> Markup:
    return Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(one_line(text)))))


def _markdown_sentence(text: str) -> str:
    parts = _COMMAND.split(text)
    return "".join(f"`{part}`" if index % 2 else _inline(part) for index, part in enumerate(parts))


def _inline(text: str) -> str:
    """Markdown for a piece of a line, which keeps the spaces at its ends."""
    return f"{' ' * text[:1].isspace()}{markdown(text)}{' ' * text[-1:].isspace()}"


def _printable(value: object) -> object:
    return printable(value) if type(value) is str else value


@cache
def _environment(html: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("samejudge.report"),
        autoescape=html,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "sentence": _html_sentence if html else _markdown_sentence,
        "md": markdown,
        "inline": _inline,
        "line": one_line,
        "score": lambda score: f"{score:.0f}" if score in (0, 1) else decimal(score),
        "counted": count,
    }
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment


def _render(template: str, info: RunInfo, **values: object) -> str:
    environment = _environment(template.endswith(".html"))
    return environment.get_template(template).render(values, info=info, names=Names(info))


def html_page(document: Document) -> str:
    """One file that loads nothing, and whose policy lets only its own script run."""
    style, script = (
        Markup((files("samejudge.report") / "templates" / name).read_text("utf-8"))
        for name in ("report.css", "report.js")
    )
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return _render(
        "report.html", document.info, d=document, style=style, script=script, digest=digest
    )


def fragment(info: RunInfo, **parts: object) -> str:
    """HTML for a notebook, from any of `headline`, `answers`, `tables` and `charts`."""
    empty: dict[str, object] = {"headline": "", "answers": {}, "tables": [], "charts": {}}
    return _render("notebook.html", info, **empty | parts)


def markdown_page(document: Document) -> str:
    """It links each figure as `figures/NAME.svg`."""
    return re.sub(r"\n{3,}", "\n\n", _render("report.md", document.info, d=document))
