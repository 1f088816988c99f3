"""Seeded, made-up run folders of any size, shaped like the engine's. For tests only."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from samejudge.core.pin import Pin
from samejudge.core.rows import Row
from samejudge.core.scores import (
    DECIMALS,
    REFERENCE,
    Cell,
    Claim,
    Evidence,
    JudgedClaims,
    Metric,
    Reason,
    Status,
    View,
)
from samejudge.core.verdicts import DOES_NOT_FOLLOW, FOLLOWS, Kind, Predicate, Verdict
from samejudge.store.folder import RunFolder, data_hash
from samejudge.store.info import RunInfo, ToolInfo, Usage

SUPPORTED, MISLEADING, UNSUPPORTED, CONTRADICTED = Verdict
TOOLS = {
    "ragas": ToolInfo(title="Ragas", version="0.4.3", predicate="entailed", api="Faithfulness"),
    "deepeval": ToolInfo(
        title="DeepEval", version="4.3.1", predicate="uncontradicted", api="FaithfulnessMetric"
    ),
    "llamaindex": ToolInfo(
        title="LlamaIndex",
        version="0.14.26",
        predicate="entailed",
        whole_answer=True,
        api="FaithfulnessEvaluator",
    ),
    REFERENCE: ToolInfo(title="Reference", version="1"),
}
LABELS = {
    "ragas": {"1": FOLLOWS, "0": DOES_NOT_FOLLOW},
    "deepeval": {"yes": FOLLOWS, "borderline": (UNSUPPORTED,), "no": (CONTRADICTED,)},
    "llamaindex": {"YES": FOLLOWS, "NO": DOES_NOT_FOLLOW},
    REFERENCE: {verdict.value: (verdict,) for verdict in Verdict},
}
START = datetime(2026, 3, 1, tzinfo=UTC)
"""The first row's time. Each later row comes an hour after the one before."""

_PLACES = ("Alder", "Brack", "Corve", "Dunmere", "Elsing", "Farrow", "Garth", "Holm", "Ister")
# What a passage says, then a faulty claim about the same thing.
_FACTS = (
    ("{} Museum opened in 1915.", "{} Museum opened in 1916.", CONTRADICTED, Kind.DATE),
    ("{} Bridge is 420 metres long.", "{} Bridge is 42 metres long.", CONTRADICTED, Kind.NUMBER),
    ("{} Library shuts on Sundays.", "{} Library never shuts.", CONTRADICTED, Kind.NEGATION),
    ("{} has a weekly market.", "{} market draws 9,000 people.", UNSUPPORTED, Kind.UNSTATED_DETAIL),
    ("{} Park has a lake.", "{} Park has won a design prize.", UNSUPPORTED, Kind.UNSTATED_DETAIL),
    ("Two sisters founded {} Mill.", "A woman founded {} Mill.", MISLEADING, Kind.EXCLUSIVITY),
    ("{} buses are free at night.", "{} buses are free.", MISLEADING, Kind.DROPPED_CONDITION),
)


def synthetic_run(
    path,
    rows=60,
    *,
    seed=0,
    tools=("ragas", "deepeval", "llamaindex"),
    metrics=(Metric.FAITHFULNESS, Metric.ANSWER_RELEVANCY),
    predicate=Predicate.ENTAILED,
    native_only=False,
    repeats=1,
    systems=(),
    labelled=1.0,
    failures=0.02,
    refusals=0.05,
    noise=0.02,
    suffix="",
    **info,
):
    """Write a finished run to `path` and return its RunFolder.

    `systems` answer the same questions, each worse than the last. `labelled`, `failures`,
    `refusals` and `noise` are shares of rows, cells, rows and verdicts. `suffix` ends every piece
    of users' text, for tests of escaping. Other keywords go to RunInfo.
    """
    rng = random.Random(seed)
    names = [*tools] if native_only else [*tools, REFERENCE]
    judge = _Judge(rng, Predicate(predicate), failures, noise)
    made = [_row(rng, n, systems or (None,), labelled, refusals, suffix) for n in range(rows)]

    def results():
        for row, truth, relevancy in made:
            cells, claims = [], []
            for repeat in range(repeats):
                for tool in names:
                    for metric in map(Metric, metrics):
                        key = (row.id, tool, metric, repeat)
                        for cell, judged in judge.score(key, row, truth, relevancy[metric]):
                            if cell.view == View.NATIVE or not native_only:
                                cells.append(cell)
                                claims.extend(judged)
            yield row, cells, claims

    usage = [
        Usage(
            tool=tool,
            metric=metric,
            purpose=purpose,
            calls=(calls := rows * repeats * (1 + len(tool) % 3)),
            input_tokens=calls * 640,
            output_tokens=calls * 110,
            cost=calls * 0.0004,
        )
        for tool in names
        for metric in metrics
        for purpose in ("native", "alignment")
        if purpose == "native" or (metric == Metric.FAITHFULNESS and not native_only)
    ]
    fields = {
        "status": "finished",
        "data": "synthetic.jsonl",
        "data_hash": data_hash(row for row, *_ in made),
        "rows": rows,
        "pin": Pin(provider="openai", model="made-up", embedder="made-up", reference_prompts=1),
        "tools": {name: TOOLS[name] for name in names},
        "metrics": metrics,
        "predicate": predicate,
        "repeats": repeats,
        "usage": usage,
    }
    folder = RunFolder(path)
    folder.path.mkdir(parents=True, exist_ok=True)
    folder.write_results(results())
    folder.write_info(RunInfo(**fields | info))
    return folder


def labelled_claim(tool, text, verdict, **fields):
    """A claim as `tool` stores it when it reaches `verdict`."""
    label, verdicts = next(item for item in LABELS[tool].items() if verdict in item[1])
    return Claim(text=text, label=label, verdicts=verdicts, **fields)


def _row(rng, number, systems, labelled, refusals, suffix):
    """A row, its claims with their true verdicts, and its true relevancy by metric."""
    question, rank = divmod(number, len(systems))
    place = f"{_PLACES[question % len(_PLACES)]} {question + 1}"
    facts = rng.sample(_FACTS, rng.randint(2, 5))
    contexts = tuple(fact[0].format(place) + suffix for fact in facts)
    refused = rng.random() < refusals
    answer, truth = "", []
    for passage, (sound, faulty, verdict, kind) in enumerate([] if refused else facts):
        if rng.random() > 0.16 + 0.1 * rank:
            faulty, verdict, kind = sound, SUPPORTED, None
        text = faulty.format(place) + suffix
        quoted = Evidence(passage, 0, len(contexts[passage])) if verdict != UNSUPPORTED else None
        span = (len(answer), len(answer) + len(text))
        truth.append(
            labelled_claim(REFERENCE, text, verdict, kind=kind, span=span, evidence=quoted)
        )
        answer += text + " "
    relevancy = {metric: rng.choices((1, 0.5, 0), (8, 1, 1))[0] for metric in Metric}
    has_labels = rng.random() < labelled and not refused
    row = Row(
        id=f"{systems[rank]}/q{question + 1}" if systems[rank] else f"row-{number + 1}",
        question=f"What should a visitor know about {place}?{suffix}",
        answer=answer.strip() or f"I cannot tell from these passages.{suffix}",
        contexts=contexts,
        system=systems[rank],
        faithful=all(claim.verdicts[0] in FOLLOWS for claim in truth) if has_labels else None,
        relevant=relevancy[Metric.ANSWER_RELEVANCY] > 0 if has_labels else None,
        time=(START + timedelta(hours=number)).isoformat(),
        extra={"topic": ("history", "travel", "transport")[question % 3] + suffix},
    )
    return row, truth, relevancy


class _Judge:
    def __init__(self, rng, predicate, failures, noise):
        self.rng, self.predicate, self.failures, self.noise = rng, predicate, failures, noise

    def score(self, key, row, truth, relevancy):
        """Each view's cell, with the claims that are stored beside it."""
        row_id, tool, metric, repeat = key
        if metric == Metric.FAITHFULNESS:
            outcomes = self._faithfulness(tool, row, truth)
        else:
            outcomes = self._relevancy(tool, metric, relevancy, declined=not truth)
        for view, (outcome, claims) in outcomes.items():
            predicate = None
            if metric == Metric.FAITHFULNESS:
                predicate = (view == View.NATIVE and TOOLS[tool].predicate) or self.predicate
            where = {"id": row_id, "tool": tool, "metric": metric, "view": view, "repeat": repeat}
            judged = [JudgedClaims(**where, claims=tuple(claims))] if claims else []
            yield Cell(row_id, tool, metric, view, repeat, predicate, *outcome), judged

    def _faithfulness(self, tool, row, truth):
        if not truth:
            outcomes = dict.fromkeys(View, (_empty(Status.SKIPPED, Reason.NO_CLAIMS), ()))
            if tool == "deepeval":
                outcomes[View.NATIVE] = (1.0, None, None, Status.FLAGGED, Reason.NO_CLAIMS), ()
            if tool == "llamaindex":
                outcomes[View.NATIVE] = _scored(0), [labelled_claim(tool, row.answer, UNSUPPORTED)]
            return outcomes
        if tool == REFERENCE:
            score = self._share(tool, truth)
            return {view: (score, truth if view == View.CLAIMS else ()) for view in View}

        whole = TOOLS[tool].whole_answer
        shared = [self._verdict(tool, claim, self.noise) for claim in truth]
        # A tool's own split sometimes misses the last claim.
        own = shared[:-1] if self.rng.random() < 0.2 else shared
        if whole:
            worst = max((claim.verdicts[0] for claim in own), key=list(Verdict).index)
            own = [labelled_claim(tool, row.answer, worst)]
        native = (
            [self._verdict(tool, claim, self.noise / 2) for claim in own]
            if tool == "deepeval"
            else own
        )
        outcomes = {
            View.NATIVE: (_scored(TOOLS[tool].predicate.bounds(_sets(native))[0]), native),
            View.RESCORED: (self._share(tool, native), ()),
            View.EVIDENCE: (self._share(tool, own), own if tool == "deepeval" else ()),
            View.CLAIMS: (self._share(tool, shared, whole), shared),
            View.ALIGNED: (self._share(tool, shared), ()),
        }
        if self.rng.random() < self.failures:
            views = self.rng.choice((list(View)[:3], list(View)[3:]))
            outcomes |= dict.fromkeys(views, (_empty(Status.FAILED, Reason.BAD_REPLY), ()))
        return outcomes

    def _verdict(self, tool, claim, noise):
        verdict = claim.verdicts[0]
        if self.rng.random() < noise:
            verdict = UNSUPPORTED if verdict in FOLLOWS else SUPPORTED
        judged = labelled_claim(tool, claim.text, verdict)
        if verdict in FOLLOWS or tool == "llamaindex":
            return judged
        return replace(judged, reason="The passages do not bear this out.")

    def _share(self, tool, claims, whole=False):
        low, high = self.predicate.bounds(_sets(claims))
        if whole:
            low, high = float(low == 1), float(high == 1)
        if self.predicate.expressible(LABELS[tool].values()):
            return _scored(low)
        return None, round(low, DECIMALS), round(high, DECIMALS), Status.RANGE, Reason.UNDECIDED

    def _relevancy(self, tool, metric, truth, declined):
        if tool == REFERENCE and metric == Metric.CONTEXT_RELEVANCY:
            return {}
        steps = {"ragas": 1000, "deepeval": 5, "llamaindex": 4}.get(tool)
        score, claims = truth, ()
        if steps:
            blurred = self.rng.gauss(0.1 + 0.8 * truth, 0.12)
            score = round(min(max(blurred, 0), 1) * steps) / steps
        else:
            rating = "declined" if declined else {1: "fully", 0.5: "partly", 0: "not"}[truth]
            claims = [Claim(text="", label=rating)]
        native = rescored = _scored(score)
        if metric == Metric.CONTEXT_RELEVANCY:
            return {View.NATIVE: (native, ())}
        if declined:
            rescored = _empty(Status.SKIPPED, Reason.DECLINED)
            native = _scored(tool == "deepeval") if steps else rescored
        elif steps and self.rng.random() < self.failures:
            native = rescored = _empty(Status.FAILED, Reason.CUT_OFF)
        return {View.NATIVE: (native, claims), View.RESCORED: (rescored, ())}


def _sets(claims):
    return [claim.verdicts for claim in claims]


def _scored(score):
    return round(float(score), DECIMALS), None, None, Status.OK, ""


def _empty(status, reason):
    return None, None, None, status, reason
