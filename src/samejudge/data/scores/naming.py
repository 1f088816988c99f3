"""Telling apart the same tool from several sources, and saying who judged what."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import PurePath

from samejudge.core.pin import Pin
from samejudge.core.scores import REFERENCE
from samejudge.data.scores.source import Source, ToolFacts, slug
from samejudge.data.values import listed


def shared_pin(sources: Sequence[Source]) -> Pin | None:
    first = sources[0].pin
    same = first and all(source.pin and not first.differences(source.pin) for source in sources)
    return first if same else None


def name_tools(sources: Sequence[Source]) -> tuple[list[dict[str, str]], dict[str, ToolFacts]]:
    """For each source, its tools' new names. Then the facts under those names.

    A tool that comes several times is `TOOL@SUFFIX`. The suffix is the judge's model where that
    tells them apart, or else the source's name. Only the first reference is kept.
    """
    pinned = shared_pin(sources) is not None
    entries = [(at, tool) for at, source in enumerate(sources) for tool in source.tools]
    models = Counter((_base(tool), _model(sources[at], tool)) for at, tool in entries)
    kinds = Counter(_base(tool) for _, tool in entries)
    holders = Counter(base for source in sources for base in set(map(_base, source.tools)))
    names: list[dict[str, str]] = [{} for _ in sources]
    tools: dict[str, ToolFacts] = {}
    for at, tool in entries:
        source, (base, _, suffix) = sources[at], tool.partition("@")
        facts = source.tools[tool]
        title = facts["title"].removesuffix(f" ({suffix})")
        if tool == REFERENCE:
            if REFERENCE in tools:
                continue
        elif kinds[base] > 1:
            model = _model(source, tool)
            if model and models[base, model] == 1 and not models[base, None]:
                suffix = model
            elif holders[base] > 1:
                suffix = slug(f"{_stem(source)} {suffix}") or "run"
        suffixes = (f"{suffix}-{n}" if n > 1 else suffix for n in count(1))
        suffix = next(each for each in suffixes if _joined(base, each) not in tools)
        names[at][tool] = name = _joined(base, suffix)
        tools[name] = facts | {
            "title": f"{title} ({suffix})" if suffix else title,
            "judge": facts.get("judge") if pinned else _judge(source, tool),
        }
    return names, tools


def judge_notes(sources: Sequence[Source], tools: dict[str, ToolFacts]) -> list[str]:
    if shared_pin(sources):
        return []
    by_judge = defaultdict(list)
    for name, facts in tools.items():
        if name != REFERENCE:
            by_judge[facts["judge"]].append(name)
    notes = []
    if unknown := by_judge.pop(None, None):
        notes.append(
            f"The judge is unknown for {listed(unknown)}, so a gap between tools may come from "
            "their judges. `samejudge run` scores the same rows under one judge."
        )
    if len(by_judge) > 1:
        each = "; ".join(f"{listed([judge])} for {listed(t)}" for judge, t in by_judge.items())
        notes.append(f"The judges differ: {each}. A gap across judges is not the tools' alone.")
    elif by_judge and not all(source.pin for source in sources):
        ((judge, names),) = by_judge.items()
        notes.append(
            f"The judge of {listed(names)} was {listed([judge])}, with settings that are not known."
        )
    pins = [(source.name, source.pin) for source in sources if source.pin]
    for name, pin in pins[1:]:
        if pin.judge == pins[0][1].judge and (differences := pin.differences(pins[0][1])):
            settings = listed([difference.split()[0] for difference in differences])
            notes.append(f"{name} and {pins[0][0]} share a judge but differ in {settings}.")
    return notes


def _judge(source: Source, tool: str) -> str | None:
    return source.tools[tool].get("judge") or (source.pin.judge if source.pin else None)


def _model(source: Source, tool: str) -> str | None:
    model = source.tools[tool].get("judge") or (source.pin.model if source.pin else "")
    # An earlier comparison has already named the tool for the model in PROVIDER:MODEL@REVISION.
    suffix = tool.partition("@")[2]
    if suffix and slug(model.partition("@")[0]).endswith(f"-{suffix}"):
        return suffix
    return slug(model.rpartition("/")[2]) or None


def _stem(source: Source) -> str:
    """A folder keeps its whole name, which may hold a version such as 4.1."""
    return source.name if source.pin else PurePath(source.name).stem


def _base(tool: str) -> str:
    return tool.partition("@")[0]


def _joined(base: str, suffix: str) -> str:
    return f"{base}@{suffix}" if suffix else base
