"""The options that several commands share.

An option that is not given is not passed on, so each default stands once, in the Python API.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from samejudge.core.errors import InputError
from samejudge.core.scores import View
from samejudge.core.verdicts import Predicate

RunArgument = Annotated[Path, Argument(help="A run folder.")]

type Options = dict[str, Any]
type _Command = Callable[..., None]


def option(kind: type, panel: str, metavar: str, text: str, default: str | None = None) -> Any:
    """The annotation of an option. `default` is only shown in the help."""
    info = Option(metavar=metavar, help=text, show_default=default or False, rich_help_panel=panel)
    return Annotated[kind | None, info]


def flag(panel: str, name: str, text: str) -> Any:
    return Annotated[bool | None, Option(name, help=text, rich_help_panel=panel)]


JUDGE: Options = {
    "judge": option(
        str,
        "Judge",
        "PROVIDER:MODEL",
        "openai, azure, anthropic, gemini, openrouter, ollama, vllm, llamacpp, batch or local.",
        "local, the embedded judge",
    ),
    "base_url": option(str, "Judge", "URL", "With openai, any compatible server."),
    "embedder": option(str, "Judge", "PROVIDER:MODEL", "For Ragas's relevancy.", "local"),
    "temperature": option(str, "Judge", "NUMBER", "'none' leaves it out.", "0"),
    "seed": option(int, "Judge", "N", "For the judge and for every sample.", "0"),
    "max_tokens": option(int, "Judge", "N", "The longest reply.", "4096; 2048 when embedded"),
    "context_window": option(int, "Judge", "N", "The judge's window, if it does not tell."),
    "extra_body": option(str, "Judge", "JSON", "Joins every request and the pin."),
    "concurrency": option(int, "Judge", "N", "The most requests in flight.", "by provider"),
    "timeout": option(float, "Judge", "SECONDS", "The wait for one reply.", "120"),
    "budget": option(float, "Judge", "DOLLARS", "Stop before this command spends more."),
    "price": option(str, "Judge", "IN,OUT", "Dollars per million tokens, where unknown."),
    "batch_results": option(list[Path], "Judge", "FILE", "Take in a batch's results."),
}

SCORING: Options = {
    "tools": option(str, "Scoring", "A,B", "The tools to run.", "ragas,deepeval,llamaindex"),
    "metrics": option(
        str, "Scoring", "A,B", "Also context_relevancy.", "faithfulness,answer_relevancy"
    ),
    "predicate": option(str, "Scoring", "NAME", f"{', '.join(Predicate)}.", "entailed"),
    "threshold": option(
        list[str],
        "Scoring",
        "[TOOL=]VALUE",
        "The lowest score that passes.",
        "1 for faithfulness, 0.5 for relevancy",
    ),
    "native_only": flag("Scoring", "--native-only", "Skip harmonisation."),
    "repeats": option(int, "Scoring", "N", "Judge every row N times, to measure noise.", "1"),
}

VIEW: Options = {"view": option(str, "Scoring", "NAME", f"{', '.join(View)}.", "native")}

DATA: Options = {
    "column": option(list[str], "Data", "ROLE=NAME", "A column's role, such as answer=reply."),
    "limit": option(int, "Data", "N", "Take a seeded sample of N rows."),
    "label_words": option(list[str], "Data", "WORD=true,...", "The meaning of unusual labels."),
    "labels_random": flag("Data", "--labels-random", "The labelled rows are a random sample."),
}

ANALYSIS: Options = {
    "threshold": SCORING["threshold"],
    "by": option(str, "Scoring", "COLUMN", "Split the analysis by this column."),
    "labels": option(Path, "Data", "FILE", "Labels to join to the rows."),
    **{name: DATA[name] for name in ("labels_random", "label_words", "column")},
}

OUTPUT: Options = {
    "out": option(Path, "Output", "DIR", "The run folder.", "runs/NAME"),
    "no_text": flag("Output", "--no-text", "Leave users' text out of the reports."),
    "quiet": flag("Output", "--quiet", "Show no progress."),
}


def taking(*groups: Options) -> Callable[[_Command], _Command]:
    """Give a command's `**options` the options of these groups."""
    shared = {name: kind for group in groups for name, kind in group.items()}

    def extend(command: _Command) -> _Command:
        def extended(**options: Any) -> None:
            given = {name: value for name, value in options.items() if value is not None}
            if "temperature" in given:
                given["temperature"] = _temperature(given["temperature"])
            command(**given)

        *own, _ = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in shared.items()
        ]
        extended.__name__, extended.__doc__ = command.__name__, command.__doc__
        extended.__annotations__ = {p.name: p.annotation for p in (*own, *added)}
        extended.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        return extended

    return extend


def one_or_all(files: list[Path]) -> Path | list[Path]:
    """A lone file goes by itself, because the run folder is then named after it."""
    return files[0] if len(files) == 1 else files


def _temperature(text: str) -> float | None:
    try:
        return None if text.lower() == "none" else float(text)
    except ValueError:
        raise InputError(f"--temperature takes a number or 'none', not {text!r}.") from None
