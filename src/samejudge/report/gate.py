"""The gate's result, for the terminal, the notebook and CI."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rich.console import Group, RenderableType
from rich.text import Text

from samejudge.analysis.gate.checks import Check, Outcome
from samejudge.analysis.gate.rules import Gate
from samejudge.analysis.tables import RunTables
from samejudge.core.errors import InputError
from samejudge.report.display import Displayed, hanging, signature
from samejudge.report.text import one_line
from samejudge.store.folder import RunFolder

_LISTED = 30
_STYLES = {
    Outcome.PASSED: ("passed", "green"),
    Outcome.REVIEW: ("to review", "yellow"),
    Outcome.FAILED: ("failed", "bold red"),
    Outcome.ERROR: ("could not be evaluated", "bold red"),
    Outcome.SKIPPED: ("skipped", "dim"),
}
_JUNIT_TAGS = {Outcome.FAILED: "failure", Outcome.ERROR: "error", Outcome.SKIPPED: "skipped"}


@dataclass(frozen=True, repr=False)
class GateResult(Displayed):
    """True when the gate passed, so `assert run.gate(...)` works and shows why it did not."""

    checks: Sequence[Check]
    signature: str

    @property
    def passed(self) -> bool:
        return not any(check.outcome in (Outcome.FAILED, Outcome.ERROR) for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    def __rich__(self) -> RenderableType:
        counts = Counter(check.outcome for check in self.checks)
        tally = ", ".join(f"{counts[o]:,} {word}" for o, (word, _) in _STYLES.items() if counts[o])
        verdict = ("Gate passed", "bold green") if self.passed else ("Gate failed", "bold red")
        items = (
            (Text(check.outcome.upper(), _STYLES[check.outcome][1]), _described(check))
            for check in self.checks
        )
        summary = Text.assemble("\n", verdict, f": {tally}.")
        return Group(hanging(items), summary, signature(self.signature))

    def junit(self) -> str:
        """JUnit XML with a test case for each check, listing every row below its limit."""
        counts = Counter(check.outcome for check in self.checks)
        totals = {
            "tests": str(len(self.checks)),
            "failures": str(counts[Outcome.FAILED]),
            "errors": str(counts[Outcome.ERROR]),
            "skipped": str(counts[Outcome.SKIPPED]),
        }
        root = Element("testsuites")
        suite = SubElement(root, "testsuite", totals, name="samejudge")
        properties = SubElement(suite, "properties")
        SubElement(properties, "property", name="signature", value=one_line(self.signature))
        seen: Counter[str] = Counter()
        for check in self.checks:
            # CI servers merge cases of one name, and a pass could then hide a failure.
            seen[name := one_line(check.name)] += 1
            name += f" ({seen[name]})" if seen[name] > 1 else ""
            case = SubElement(suite, "testcase", classname="samejudge.gate", name=name)
            detail = one_line(f"{check.detail} {check.basis}")
            tag = _JUNIT_TAGS.get(check.outcome)
            body = SubElement(case, tag, message=detail) if tag else SubElement(case, "system-out")
            rows = (f"{one_line(row_id)}\t{score:g}" for row_id, score in check.below.items())
            body.text = "\n".join([detail, *rows])
        indent(root)
        return tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def gate(
    folder: RunFolder, *, junit: str | PathLike[str] | None = None, **options: Any
) -> GateResult:
    """Hold a run against limits or Openlayer tests. `options` are the fields of Gate."""
    tables = RunTables(folder)
    result = GateResult(Gate(**options).checks(tables), tables.info.signature)
    if junit is not None:
        path = Path(junit)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(result.junit(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {junit}: {error}") from None
    return result


def _described(check: Check) -> RenderableType:
    lines = [Text(one_line(check.name), "bold"), Text(one_line(check.detail))]
    if check.below:
        lowest = islice(check.below.items(), _LISTED)
        rows = ", ".join(f"{one_line(row_id)}={score:.3g}" for row_id, score in lowest)
        if len(check.below) > _LISTED:
            rows += f" and {len(check.below) - _LISTED:,} more; --junit lists them all"
        lines.append(Text(rows))
    if check.basis:
        lines.append(Text(one_line(check.basis), "dim"))
    return Group(*lines)
