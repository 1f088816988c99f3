"""LlamaIndex's EvaluationResults: one evaluator's list, or BatchEvalRunner's lists by name."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Cell, Claim, Metric, Reason, Status
from samejudge.core.verdicts import DOES_NOT_FOLLOW, FOLLOWS
from samejudge.data.columns import fold, has_all
from samejudge.data.records import Record, Table
from samejudge.data.scores.numbers import read_score
from samejudge.data.scores.source import Results, Series, ToolFacts, split_metric, tool_facts
from samejudge.data.values import as_text, is_blank, listed

_TOOL = "llamaindex"
_TEXT = ("query", "response", "contexts")
_VERDICT = ("passing", "feedback", "score", "invalid_result", "invalid_reason", "pairwise_source")
_OPENING = re.compile(r"\W*(yes|no)\b", re.IGNORECASE)


def holds_results(table: Table) -> bool:
    return _is_result(table.columns) or bool(_evaluators(table))


class LlamaIndexResults:
    """A record is one result, or holds one under each evaluator's name."""

    def __init__(self, table: Table) -> None:
        self._nested = _evaluators(table)
        self.columns = self._nested + [name for name in table.columns if has_all(_VERDICT, name)]
        self.notes: list[str] = []
        self._lists: dict[Metric, str] = {}
        records = list(table)
        for name in self._nested or [table.section]:
            metric = self._metric(table.name, name, (self._result(r, name) for r in records))
            if metric and metric not in self._lists:
                self._lists[metric] = name
            else:
                self.notes.append(f"From {table.name}, left out the evaluator {listed([name])}.")
        if not self._lists:
            raise InputError(
                f"{table.name} holds no results of LlamaIndex's FaithfulnessEvaluator, "
                "AnswerRelevancyEvaluator or ContextRelevancyEvaluator."
            )
        self.table = replace(table, records=iter(records))
        if self._nested:
            self.table.columns += [key for key in _TEXT if key not in table.columns]
            self.table.records = map(self._with_text, records)

    def tools(self) -> dict[str, ToolFacts]:
        return {_TOOL: tool_facts(_TOOL)}

    def read(self, row: Row, record: Record, where: str) -> Results:
        cells, judged = [], []
        for metric, name in self._lists.items():
            series = Series(_TOOL, metric)
            cells.append(cell := _cell(series, self._result(record, name), row, where))
            if metric == Metric.FAITHFULNESS and cell.score in (0, 1):
                label, verdicts = ("YES", FOLLOWS) if cell.score else ("NO", DOES_NOT_FOLLOW)
                judged.append(series.judged(Claim(text=row.answer, label=label, verdicts=verdicts)))
        return cells, judged

    def _result(self, record: Record, name: str) -> Record:
        """Its fields under their folded names, however a table spells them."""
        result = record.get(name) if self._nested else record
        return {fold(key): result[key] for key in result} if isinstance(result, dict) else {}

    def _with_text(self, record: Record) -> Record:
        """Each evaluator keeps only the text that it read."""
        results = [self._result(record, name) for name in self._lists.values()]
        return record | {
            key: next((r[key] for r in results if r.get(key) is not None), None) for key in _TEXT
        }

    def _metric(self, source: str, name: str, results: Iterable[Record]) -> Metric | None:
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
    if as_text(result.get("invalidresult")).casefold() in ("true", "1"):
        detail = as_text(result.get("invalidreason")) or "marked invalid"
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


def _is_result(names: Collection[str]) -> bool:
    return has_all(names, "passing") and (has_all(names, "score") or has_all(names, "feedback"))


def _evaluators(table: Table) -> list[str]:
    """The columns that hold whole results."""
    return [name for name, v in table.peek().items() if isinstance(v, dict) and _is_result(v)]
