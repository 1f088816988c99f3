"""LlamaIndex's EvaluationResults: one evaluator's list, or BatchEvalRunner's lists by name."""

import re
from collections.abc import Sequence

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Cell, Claim, JudgedClaims, Metric, Reason, Status
from samejudge.core.verdicts import DOES_NOT_FOLLOW, FOLLOWS
from samejudge.data.columns import fold
from samejudge.data.records import DAMAGE, Record, Table
from samejudge.data.scores.source import (
    Results,
    Series,
    ToolFacts,
    has_all,
    read_score,
    split_metric,
    tool_facts,
)
from samejudge.data.values import as_text, is_blank, listed

_TOOL = "llamaindex"
_TEXT = ("query", "response", "contexts")
_VERDICT = ("passing", "feedback", "score", "invalid_result", "invalid_reason", "pairwise_source")
_RESULTS = "\0results"
_OPENING = re.compile(r"\W*(yes|no)\b", re.IGNORECASE)


def holds_results(table: Table) -> bool:
    return _is_result(table.columns) or bool(_evaluators(table))


class LlamaIndexResults:
    """Flattens the table, so that a record holds the row's text and its result for each metric."""

    def __init__(self, table: Table) -> None:
        records = list(table)
        self.columns: list[str] = []
        self.notes = []
        if names := _evaluators(table):
            lists = {name: [record.get(name) for record in records] for name in names}
        else:
            lists = {table.section: [_folded(record) for record in records]}
        self._metrics: dict[str, Metric] = {}
        for name, results in lists.items():
            metric = self._metric(table.name, name, [r for r in results if isinstance(r, dict)])
            if metric and metric not in self._metrics.values():
                self._metrics[name] = metric
            else:
                self.notes.append(f"From {table.name}, left out the evaluator {listed([name])}.")
        if not self._metrics:
            raise InputError(
                f"{table.name} holds no results of LlamaIndex's FaithfulnessEvaluator, "
                "AnswerRelevancyEvaluator or ContextRelevancyEvaluator."
            )
        for at, record in enumerate(records):
            held = {n: r for n in self._metrics if isinstance(r := lists[n][at], dict)}
            record[_RESULTS] = held
            for key in _TEXT if names else ():
                stated = (r[key] for r in held.values() if r.get(key) is not None)
                record[key] = next(stated, None)
        kept = [n for n in table.columns if n not in names and not has_all(_VERDICT, n)]
        self.table = Table(
            table.name, [*dict.fromkeys([*kept, *_TEXT] if names else kept)], records
        )

    def tools(self) -> dict[str, ToolFacts]:
        return {_TOOL: tool_facts(_TOOL)}

    def read(self, row: Row, record: Record, where: str) -> Results:
        cells, judged = [], []
        for name, result in record[_RESULTS].items():
            series = Series(_TOOL, self._metrics[name])
            cells.append(cell := _cell(series, result, row, where))
            if series.metric == Metric.FAITHFULNESS and cell.score in (0, 1):
                label, verdicts = ("YES", FOLLOWS) if cell.score else ("NO", DOES_NOT_FOLLOW)
                claim = Claim(text=row.answer, label=label, verdicts=verdicts)
                judged.append(JudgedClaims(id="", **series._asdict(), claims=(claim,)))
        return cells, judged

    def _metric(self, source: str, name: str, results: list[Record]) -> Metric | None:
        """By the list's name, or else by the fields that each evaluator leaves null."""
        if fold(name) in ("relevancy", "relevancyevaluator"):
            return None  # RelevancyEvaluator checks grounding, under another prompt
        if metric := split_metric(name)[0]:
            return metric
        if fold(name) not in ("", "results", "data", "evaluations", "evalresults"):
            return None
        filled = {key for result in results for key in result if not is_blank(result[key])}
        if "passing" in filled:
            metric = Metric.FAITHFULNESS
        else:
            metric = Metric.ANSWER_RELEVANCY if "response" in filled else Metric.CONTEXT_RELEVANCY
        self.notes.append(
            f"{source} does not name its evaluator, and its fields are those of {metric}. If it "
            f"is another, say so with --scores {_TOOL}:METRIC=score."
        )
        return metric


def _cell(series: Series, result: Record, row: Row, where: str) -> Cell:
    if as_text(result.get("invalid_result")).casefold() in ("true", "1"):
        detail = as_text(result.get("invalid_reason")) or "marked invalid"
        return series.unscored(Status.FAILED, Reason.BAD_REPLY.because(detail))
    stated = result.get("score")
    if is_blank(stated) and series.metric == Metric.FAITHFULNESS:
        stated = result.get("passing")
    if (score := read_score(stated, f"{where}, score")) is None:
        return series.failed()
    if series.metric != Metric.FAITHFULNESS or result.get("feedback") is None:
        return series.scored(score)
    # The evaluator gives 0 when its judge fails, and 1 for "yes" anywhere in the reply.
    reply = as_text(result["feedback"]).strip()
    if reply in ("", "Empty Response") and not score:
        judged = row.contexts or is_blank(result.get("contexts"))
        return series.unscored(Status.FAILED, Reason.NO_REPLY) if judged else series.scored(score)
    opening = _OPENING.match(reply)
    clear = opening and (opening[1].lower() == "yes") == bool(score)
    return series.scored(score) if clear else series.scored(score, Reason.UNCLEAR_REPLY)


def _folded(record: Record) -> Record:
    """The result's fields under their own names, however a table spells them."""
    fields = {fold(key): value for key, value in record.items() if key != DAMAGE}
    return {key: fields[fold(key)] for key in (*_TEXT, *_VERDICT) if fold(key) in fields}


def _is_result(names: Sequence[str]) -> bool:
    return has_all(names, "passing") and (has_all(names, "score") or has_all(names, "feedback"))


def _evaluators(table: Table) -> list[str]:
    """The columns that hold whole results."""
    first = table.records[0] if isinstance(table.records, list) else {}
    return [name for name, v in first.items() if isinstance(v, dict) and _is_result(list(v))]
