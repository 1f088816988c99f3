"""Arguments in, exit codes out."""

import gc
import sys
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from samejudge.cli import check, compare, demo, explain, gate, probe, report, run, translate
from samejudge.core.errors import InputError, Unfinished
from samejudge.report.text import printable

# A plain traceback, because a decorated one can print variables that hold keys.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    demo.demo,
    run.run,
    report.report,
    explain.explain,
    compare.compare,
    translate.translate,
    gate.gate,
    check.check,
    probe.probe,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"samejudge {version('samejudge')}")
        raise typer.Exit


@app.callback()
def _samejudge(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Run RAG evaluation tools under one pinned judge, and learn why their scores differ."""


def main() -> None:
    try:
        app(prog_name="samejudge")
    except (InputError, OSError) as error:
        _stop(2, f"Error: {error}")
    except Unfinished as error:
        _stop(3, f"Unfinished: {error}")
    finally:
        gc.freeze()  # Python would spend a second collecting the tools' modules on its way out


def _stop(code: int, message: str) -> NoReturn:
    print(printable(message), file=sys.stderr)
    sys.exit(code)
