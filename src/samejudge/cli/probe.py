"""samejudge probe"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from samejudge.cli.options import DATA, JUDGE, OUTPUT, SCORING, one_or_all, taking
from samejudge.core.probes import Probe

_PROBES = Option(metavar="A,B", help=f"Any of {', '.join(Probe)}.", show_default="all")
_LIMIT = Option(metavar="N", help="The rows to sample. Each makes many pairs.", show_default="20")


@taking(
    {"probes": Annotated[str | None, _PROBES], "limit": Annotated[int | None, _LIMIT]},
    JUDGE,
    {name: SCORING[name] for name in ("tools", "predicate", "native_only")},
    {name: DATA[name] for name in ("column", "label_words")},
    OUTPUT,
)
def probe(
    data: Annotated[list[Path], Argument(metavar="DATA", help="Rows, as for `samejudge run`.")],
    **options: Any,
) -> None:
    """Plant known faults in your rows, and see which tool notices."""
    from rich.console import Console

    from samejudge.api import probing

    Console().print(probing.probe(one_or_all(data), **options))
