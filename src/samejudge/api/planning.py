"""From keywords to a job. Bad settings and bad data are refused here, before any judge call."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from samejudge.core.errors import InputError, choose
from samejudge.core.rows import Dataset
from samejudge.core.scores import REFERENCE, Metric
from samejudge.core.thresholds import ThresholdOption, parse_thresholds
from samejudge.core.verdicts import Predicate
from samejudge.data.columns import ColumnOption, parse_columns
from samejudge.data.dataset import read_dataset, sampled
from samejudge.data.tables import Data
from samejudge.data.words import WordsOption, parse_label_words
from samejudge.engine.job import Job
from samejudge.harmonise.reference import Reference
from samejudge.judge.connection import JudgeOptions
from samejudge.judge.prices import Price
from samejudge.store.folder import RunFolder, data_hash
from samejudge.tools.registry import DEFAULT_TOOLS, Tool, adapters_for

type _Path = str | PathLike[str]


def plan(
    data: Data | Dataset,
    *,
    out: _Path | None = None,
    judge: str = "local",
    base_url: str | None = None,
    embedder: str = "local",
    temperature: float | None = 0,
    seed: int = 0,
    max_tokens: int | None = None,
    context_window: int | None = None,
    extra_body: Mapping[str, Any] | str | None = None,
    concurrency: int | None = None,
    timeout: float = 120,
    budget: float | None = None,
    price: tuple[float, float] | str | None = None,
    batch_results: _Path | Sequence[_Path] = (),
    tools: str | Sequence[Tool] = DEFAULT_TOOLS,
    metrics: str | Sequence[str] = ("faithfulness", "answer_relevancy"),
    predicate: str = "entailed",
    threshold: ThresholdOption | None = None,
    native_only: bool = False,
    repeats: int = 1,
    column: ColumnOption = None,
    label_words: WordsOption = None,
    labels_random: bool = False,
    limit: int | None = None,
    no_text: bool = False,
    quiet: bool = False,
    dry_run: bool = False,
    ray: str | None = None,
) -> Job:
    """Score `data` with every tool under one pinned judge, align them and write the report.

    `data` is a file, a DataFrame or a list of dicts. The keywords are the options of
    `samejudge run`, and `quiet` hides the progress bar. Calling again with the same `out` resumes.
    With `dry_run`, the result is a DataFrame of the calls, tokens, cost and time still to come.

    Raises InputError for bad data or settings, and Unfinished when work is left.
    """
    _require_at_least(1, max_tokens=max_tokens, context_window=context_window, repeats=repeats)
    _require_at_least(1, concurrency=concurrency, limit=limit)
    _require_at_least(0, temperature=temperature, budget=budget, seed=seed)
    _require_at_least(0.001, timeout=timeout)
    if ray and not find_spec("ray"):
        raise InputError(
            "--ray needs Ray. In samejudge's folder, run: pip install --prefer-binary '.[ray]'"
        )
    chosen = tuple(dict.fromkeys(choose(Metric, name) for name in _listed(metrics)))
    adapters = adapters_for(tool for tool in _listed(tools) if tool != REFERENCE)
    for adapter in adapters:
        _ = adapter.info  # refuses a tool that is not installed
        if not set(chosen) & set(adapter.metrics):
            raise InputError(f"{adapter.name} needs --metrics with {' or '.join(adapter.metrics)}.")
    if not native_only:
        adapters.append(Reference())
    options = JudgeOptions(
        judge=judge,
        base_url=base_url,
        embedder=embedder,
        temperature=temperature,
        seed=seed,
        max_tokens=max_tokens,
        context_window=context_window,
        extra_body=_json_object(extra_body or {}),
        concurrency=concurrency,
        timeout=timeout,
        budget=budget,
        price=_price(price) if price else None,
    )
    given = data
    if not isinstance(data, Dataset):
        columns, words = parse_columns(column), parse_label_words(label_words)
        data = read_dataset(data, columns=columns, label_words=words, limit=limit, seed=seed)
    elif column or label_words:
        raise InputError(f"{data.name} is read already, so it takes no --column or --label-words.")
    else:
        data = sampled(data, limit, seed)
    return Job(
        dataset=data,
        folder=RunFolder(out or Path("runs", _folder_name(given, data))),
        judge=options,
        adapters=adapters,
        metrics=chosen,
        predicate=choose(Predicate, predicate),
        native_only=native_only,
        repeats=repeats,
        thresholds=parse_thresholds(threshold, [adapter.name for adapter in adapters]),
        no_text=no_text,
        labels_random=labels_random,
        batch_results=[Path(path) for path in _each(batch_results)],
        quiet=quiet,
        dry_run=dry_run,
        ray=ray,
    )


def _folder_name(given: object, dataset: Dataset) -> str:
    """A name that other data will not get, since it would replace this data's scores."""
    stem = Path(dataset.name).stem
    if not isinstance(given, str | PathLike):
        return f"{stem}-{data_hash(dataset.rows)[:8]}"
    parent = Path(given).expanduser().resolve().parent
    return stem if parent == Path.cwd().resolve() else f"{parent.name}-{stem}"


def _listed[T](items: str | Iterable[T]) -> list[str] | list[T]:
    if isinstance(items, str):
        return [item.strip() for item in items.split(",") if item.strip()]
    return list(items)


def _each(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | PathLike) else list(items)


def _require_at_least(least: float, **values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not least <= value < math.inf:
            raise InputError(f"--{name.replace('_', '-')} must be at least {least}, not {value}.")


def _json_object(value: Mapping[str, Any] | str) -> dict[str, Any]:
    try:
        # Sorted, and through JSON either way, so that it equals what run.json will hold.
        fields = json.loads(value) if isinstance(value, str) else value
        return {**json.loads(json.dumps(fields, sort_keys=True))}
    except (ValueError, TypeError) as error:
        raise InputError(f"--extra-body takes a JSON object: {error}.") from None


def _price(value: tuple[float, float] | str) -> Price:
    try:
        price_in, price_out = map(float, _listed(value))
    except ValueError:
        raise InputError("--price takes IN,OUT: dollars per million tokens.") from None
    _require_at_least(0, price=price_in)
    _require_at_least(0, price=price_out)
    return Price(price_in, price_out)
