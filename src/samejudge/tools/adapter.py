"""What samejudge needs from an evaluation tool."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from itertools import zip_longest
from typing import ClassVar, cast

from packaging.specifiers import SpecifierSet

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Claim, Metric, Reason
from samejudge.core.verdicts import Predicate, Verdict
from samejudge.judge.cell import Judge
from samejudge.store.info import ToolInfo


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a tool made of a row. An adapter raises CallFailed where the tool could not tell."""

    score: float | None
    """None when there was nothing to score."""
    claims: Sequence[Claim] = ()
    reasons: Sequence[str] = ()
    """The traps that the score rests on, or why there is none."""


@dataclass(frozen=True, kw_only=True)
class Adapter(ABC):
    """One tool under the pinned judge. A subclass's fields are the settings of its variants.

    Making an adapter must not import its library: a finished run is reopened without it.
    """

    name: str

    title: ClassVar[str] = ""
    """Its name in prose, where that differs."""
    api: ClassVar[str | None] = None
    package: ClassVar[str | None] = None
    """The distribution whose version goes into the signature."""
    needs: ClassVar[tuple[str, ...]] = ()
    """Other distributions that must be installed."""
    tested: ClassVar[str] = ""
    """The versions that the parity tests cover."""
    extra: ClassVar[str | None] = None
    """The samejudge extra that installs the package."""
    own_judge: ClassVar[str | None] = None
    """The model that it uses instead of the pinned judge."""
    asks_judge: ClassVar[bool] = True
    """False when it never calls the pinned judge, which then need not be started for it."""
    imports_late: ClassVar[bool] = True
    """False when `load` imports all that it needs, so that it may start while others load."""
    metrics: ClassVar[tuple[Metric, ...]] = tuple(Metric)
    embeds: ClassVar[bool] = False
    """Its answer relevancy needs the embedder."""
    labels: ClassVar[Mapping[str, tuple[Verdict, ...]]] = {}
    """What each of its faithfulness labels stands for. Without labels it stays off the ladder."""
    whole_answer: ClassVar[bool] = False
    """It passes or fails the answer as one piece."""
    summarises_passages: ClassVar[bool] = False
    """Its verdicts rest on its own summary. Such a tool overrides `score_on_passages`."""

    @property
    def predicate(self) -> Predicate | None:
        """What its native faithfulness score means."""
        return Predicate.ENTAILED if self.labels else None

    def load(self) -> None:  # noqa: B027
        """Import the library. Runs once, off the event loop, before the first row."""

    @abstractmethod
    async def score(self, row: Row, metric: Metric, judge: Judge) -> Outcome:
        """The tool's own score."""

    async def score_on_passages(self, row: Row, judge: Judge) -> Outcome:
        """Faithfulness of its own claims, against the raw passages."""
        raise NotImplementedError

    async def score_claims(self, row: Row, claims: Sequence[str], judge: Judge) -> Outcome:
        """Its own verdict prompt on the given claims, against the raw passages."""
        raise NotImplementedError

    @cached_property
    def info(self) -> ToolInfo:
        version = self._installed(self.package) if self.package else None
        for package in self.needs:
            self._installed(package)
        tool, _, settings = self.name.partition("+")
        title = self.title or tool
        return ToolInfo(
            title=f"{title} ({settings})" if settings else title,
            version=version,
            tested=version is None or version in SpecifierSet(self.tested),
            predicate=self.predicate,
            whole_answer=self.whole_answer,
            api=self.api,
            judge=self.own_judge,
        )

    def _installed(self, package: str) -> str:
        try:
            return metadata.version(package)
        except metadata.PackageNotFoundError:
            target = f"'.[{self.extra}]'" if self.extra else package
            raise InputError(
                f"{self.name} needs {package}. In samejudge's folder, run: "
                f"pip install --prefer-binary {target}"
            ) from None

    def claim(self, text: str, label: str, reason: str = "") -> Claim:
        """A faithfulness claim with what its label stands for."""
        return Claim(text=text, label=label, verdicts=self.labels[label], reason=reason)


def counted(
    score: float | None, texts: Sequence[str], judged: Sequence[Claim], *reasons: str
) -> Outcome:
    """A claim-by-claim score. Tools divide by the verdicts they got, so the counts are checked."""
    if not texts:
        return Outcome(score, reasons=(Reason.NO_CLAIMS, *reasons))
    if all(claim and claim.text == text for text, claim in zip_longest(texts, judged)):
        return Outcome(score, judged, reasons)
    detail = f"{len(texts)} claims, {len(judged)} verdicts"
    unjudged = [Claim(text=text) for text in texts]
    return Outcome(score, unjudged, (Reason.VERDICT_MISMATCH.because(detail), *reasons))


async def every[T](work: Iterable[Awaitable[T]]) -> list[T]:
    """Like gather, but all of it runs to its end before an error is raised.

    A batch round then holds every request that is ready.
    """
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast(list[T], results)


async def all_or_none(work: Iterable[Awaitable[Outcome]]) -> Outcome:
    """A whole-answer tool asked once per claim. The row scores as its worst claim does."""
    outcomes = await every(work)
    return Outcome(
        min((outcome.score for outcome in outcomes if outcome.score is not None), default=None),
        [claim for outcome in outcomes for claim in outcome.claims],
        [reason for outcome in outcomes for reason in outcome.reasons],
    )
