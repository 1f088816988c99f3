"""A natural language inference model as the judge of each claim."""

import asyncio
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import batched, pairwise, product
from typing import Any, NamedTuple, override

from samejudge.core.rows import Row
from samejudge.core.scores import Claim, Evidence, Metric, Reason
from samejudge.core.verdicts import FOLLOWS, Verdict
from samejudge.judge.cell import Judge
from samejudge.judge.embedded.hub import download
from samejudge.judge.messages import CallFailed
from samejudge.tools.adapter import Adapter, Outcome

MODEL = "cross-encoder/nli-deberta-v3-base"
REVISION = "6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
WINDOW = 254
"""The most tokens of passage, and of claim, in one reading. The model takes 512 in all."""

_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
_BATCH = 8
_WORD = re.compile(r"\w+")
# A line break, or a stop that does not close an initial, a list number or a common abbreviation.
_END = re.compile(
    r"""[\n。！？]
    | (?: [!?] | (?<!\b[A-Za-z]) (?<!^\d) (?<!\b(?:Mr|Ms|Dr|St|Jr|vs)) (?<!\bMrs) \. )
      ["'”’)]* (?=\s)""",
    re.VERBOSE | re.MULTILINE,
)
# One row at a time and off the event loop. torch spreads each reading over the cores.
_WORKER = ThreadPoolExecutor(1, "samejudge-nli")

type Span = tuple[int, int]


class _Reading(NamedTuple):
    claim: str
    source: Evidence
    chances: dict[str, float]

    @property
    def label(self) -> str:
        return max(self.chances, key=self.chances.__getitem__)


@dataclass(frozen=True, kw_only=True)
class Nli(Adapter):
    """Its own claims are the answer's sentences, so its native score needs no language model."""

    title = "NLI"
    api = MODEL
    package = "transformers"
    needs = ("torch",)
    tested = ">=5.17,<6"
    extra = "nli"
    own_judge = f"{MODEL}@{REVISION[:12]}"
    asks_judge = False
    metrics = (Metric.FAITHFULNESS,)
    labels = {  # noqa: RUF012
        "entailment": FOLLOWS,
        "neutral": (Verdict.UNSUPPORTED,),
        "contradiction": (Verdict.CONTRADICTED,),
    }

    @override
    def load(self) -> None:
        _model()

    @override
    async def score(self, row: Row, metric: Metric, judge: Judge) -> Outcome:
        spans = sentences(row.answer)
        outcome = await self.score_claims(row, [row.answer[slice(*span)] for span in spans], judge)
        placed = zip(outcome.claims, spans, strict=False)
        return replace(outcome, claims=[replace(claim, span=span) for claim, span in placed])

    @override
    async def score_claims(self, row: Row, claims: Sequence[str], judge: Judge) -> Outcome:
        if not claims:
            return Outcome(None, reasons=[Reason.NO_CLAIMS])
        return await asyncio.wrap_future(_WORKER.submit(self._score, claims, row.contexts))

    def _score(self, texts: Sequence[str], passages: Sequence[str]) -> Outcome:
        if (longest := max(map(_tokens, texts))) > WINDOW:
            detail = f"a claim has {longest} tokens, and the model reads {WINDOW}"
            raise CallFailed(Reason.REFUSED.because(detail))
        sources = [
            Evidence(index, *span)
            for index, passage in enumerate(passages)
            for span in windows(passage, _tokens)
        ]
        if not sources:
            return Outcome(None, reasons=[Reason.NO_CONTEXT])
        readings = _read(list(product(texts, sources)), passages)
        deciding = [_deciding(own) for own in batched(readings, len(sources), strict=True)]
        # A source narrows to one sentence when that alone gives the same verdict.
        closest = [(best.claim, _closest_sentence(best, passages)) for best in deciding]
        untried = [pair for pair in closest if pair[1] not in sources]
        alone = {(one.claim, one.source): one.label for one in _read(untried, passages)}
        claims = [
            self._judged(best, pair[1] if alone.get(pair) == best.label else best.source)
            for best, pair in zip(deciding, closest, strict=True)
        ]
        return Outcome(sum(claim.label == "entailment" for claim in claims) / len(claims), claims)

    def _judged(self, reading: _Reading, source: Evidence) -> Claim:
        reason = ", ".join(f"{label} {reading.chances[label]:.3f}" for label in self.labels)
        return replace(self.claim(reading.claim, reading.label, reason), evidence=source)


def sentences(text: str) -> list[Span]:
    """Where the sentences stand, without the space around them."""
    cuts = [0, *(match.end() for match in _END.finditer(text)), len(text)]
    return [
        (end - len(piece.lstrip()), start + len(piece.rstrip()))
        for start, end in pairwise(cuts)
        if any(map(str.isalnum, piece := text[start:end]))
    ]


def windows(text: str, size: Callable[[str], int]) -> Iterator[Span]:
    """Runs of sentences that fit the window. Each repeats the last sentence of the one before."""
    run: list[tuple[Span, int]] = []
    for sentence in sentences(text):
        for span, tokens in _pieces(text, sentence, size):
            if sum(held for _, held in run) + tokens > WINDOW:
                yield run[0][0][0], run[-1][0][1]
                run = run[-1:]
            run.append((span, tokens))
    if run:
        yield run[0][0][0], run[-1][0][1]


def _pieces(text: str, span: Span, size: Callable[[str], int]) -> list[tuple[Span, int]]:
    """A sentence with its size, halved between words until two pieces fit one window."""
    start, end = span
    if (tokens := size(text[start:end])) <= WINDOW // 2:
        return [(span, tokens)]
    middle = (start + end) // 2
    cut = text.rfind(" ", (start + middle) // 2, middle) + 1 or middle
    return _pieces(text, (start, cut), size) + _pieces(text, (cut, end), size)


def _deciding(readings: Sequence[_Reading]) -> _Reading:
    """The surest window that entails a claim, else that contradicts it, else the nearest miss."""
    for label in ("entailment", "contradiction"):
        if agreeing := [reading for reading in readings if reading.label == label]:
            return max(agreeing, key=lambda reading: reading.chances[label])
    return max(readings, key=lambda reading: reading.chances["entailment"])


def _closest_sentence(reading: _Reading, passages: Sequence[str]) -> Evidence:
    """The sentence of the window that shares most words with the claim."""
    source, window = reading.source, _quoted(reading.source, passages)
    words = set(_WORD.findall(reading.claim.lower()))
    start, end = max(
        sentences(window) or [(0, len(window))],
        key=lambda span: len(words.intersection(_WORD.findall(window[slice(*span)].lower()))),
    )
    return Evidence(source.passage, source.start + start, source.start + end)


def _quoted(source: Evidence, passages: Sequence[str]) -> str:
    return passages[source.passage][source.start : source.end]


def _read(pairs: list[tuple[str, Evidence]], passages: Sequence[str]) -> list[_Reading]:
    """The model's reading of each claim against its source."""
    import torch

    tokeniser, model = _model()
    labels = [label for _, label in sorted(model.config.id2label.items())]
    chances: dict[tuple[str, Evidence], list[float]] = {}
    by_length = sorted(pairs, key=lambda pair: pair[1].end - pair[1].start)  # less padding
    for batch in batched(by_length, _BATCH, strict=False):
        premises = [_quoted(source, passages) for _, source in batch]
        claims = [claim for claim, _ in batch]
        inputs = tokeniser(premises, claims, padding=True, return_tensors="pt")
        with torch.inference_mode():
            chances.update(zip(batch, model(**inputs).logits.softmax(-1).tolist(), strict=True))
    return [_Reading(*pair, dict(zip(labels, chances[pair], strict=True))) for pair in pairs]


def _tokens(text: str) -> int:
    tokeniser, _ = _model()
    return len(tokeniser(text, add_special_tokens=False, verbose=False).input_ids)


@cache
def _model() -> tuple[Any, Any]:
    folder = download(MODEL, REVISION, _FILES, partial(print, file=sys.stderr))[0].parent
    from transformers import AutoModelForSequenceClassification, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    warnings.filterwarnings("ignore", "`torch.jit.script`", FutureWarning)  # DeBERTa's own use
    # Text that spells a marker, such as "[SEP]", is still text.
    tokeniser = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
    return tokeniser, AutoModelForSequenceClassification.from_pretrained(folder)
