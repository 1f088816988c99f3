"""python -m experiments.studies: run a study, store a run, or rebuild the reports."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from samejudge import InputError, Unfinished

from . import reports, results
from .settings import PLANS, STUDIES

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def run(
    name: Annotated[str, typer.Argument(help="A study, or one of its runs.")],
    upstream: Annotated[
        Path | None, typer.Option(help="A folder with the public sets' files, in place of GitHub.")
    ] = None,
    batch_results: Annotated[
        list[Path] | None, typer.Option(help="Replies to the batch files of the one run named.")
    ] = None,
) -> None:
    """Judge a study's rows, store the scores and rebuild the reports. Repeat it to resume."""
    _require(name, [*STUDIES, *PLANS])
    if batch_results:
        _require(name, list(PLANS))
    names = [name] if name in PLANS else STUDIES[name]["runs"]
    waiting = []
    for each in names:
        if each == name or not PLANS[each].on_request:
            folder = Path("runs", "studies", each)
            try:
                PLANS[each].execute(folder, upstream, batch_results or ())
                results.store(each, folder)
            except Unfinished as error:
                waiting.append(f"{each}: {error}")
    build()
    if waiting:
        raise Unfinished("\n".join(waiting))


@app.command()
def store(name: str, folder: Path) -> None:
    """Keep the scores of a finished run folder under a run's name. The folder is only read."""
    _require(name, list(PLANS))
    results.store(name, folder)


@app.command()
def build() -> None:
    """Rebuild reports/ and the README's figures from the stored scores. No judge is called."""
    reports.write()


def _require(name: str, known: list[str]) -> None:
    if name not in known:
        raise InputError(f"Give one of {', '.join(known)}; not {name!r}.")


if __name__ == "__main__":
    try:
        app(prog_name="python -m experiments.studies")
    except (InputError, OSError, Unfinished) as error:
        print(error, file=sys.stderr)
        sys.exit(3 if isinstance(error, Unfinished) else 2)
