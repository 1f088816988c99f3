"""How the scores and the figures were made."""

import json
from collections.abc import Iterator

from samejudge.analysis.summary import Summary
from samejudge.core.scores import REFERENCE, View
from samejudge.core.verdicts import Verdict
from samejudge.report.document import Block
from samejudge.report.tables import run
from samejudge.report.words import Names, series

_TRANSPORT = (
    "Where a tool expects a structure and the endpoint accepts one, a JSON schema goes with the "
    "request. The embedded judge is also held to the form that LlamaIndex's rubrics ask for.",
    "Replies are unwrapped from code fences and thinking tags before the tool reads them.",
    "At temperature 0, identical requests and samples are sent once and share the reply.",
    "Tools are told the judge's context window. Where it is unknown, passages go whole.",
    "DeepEval's closing reason, which does not affect its score, is not requested.",
)


def method(summary: Summary, names: Names) -> Iterator[Block]:
    info, base = summary.info, summary.lead.base
    if info.imported:
        yield "The scores were imported, and no judge was called to compare them."
    if pin := info.pin:
        yield "Every request of every tool went through one client, with these settings:"
        settings = {
            "Judge": f"{pin.provider}:{pin.model}",
            "Revision": pin.revision,
            "Endpoint": pin.base_url,
            "Model named in replies": pin.dialect.reported_model,
            "Temperature": "not sent" if pin.sent_temperature is None else pin.sent_temperature,
            "Seed": "not sent" if pin.sent_seed is None else pin.sent_seed,
            "Token limit": pin.max_tokens,
            "Context window": pin.window or "unknown",
            "Extra body": json.dumps(pin.extra_body) if pin.extra_body else None,
            "Rejected by the endpoint": ", ".join(pin.dialect.dropped) or None,
            "Embedder": pin.embedder,
            "Version of the reference's prompts": pin.reference_prompts,
        }
        yield tuple(f"{name}: {value}" for name, value in settings.items() if value is not None)
        yield (
            "A native score comes from the installed, unmodified tool, which builds its "
            "prompts, parses the replies and computes the score. Only the transport differs:"
        )
        yield _TRANSPORT
    yield run.versions(summary, names)
    if len(summary.lead.views) > 1:
        passing = series(verdict for verdict in Verdict if info.predicate.decides([verdict]))
        yield f"The shared definition of faithful is “{info.predicate}”: {passing} claims pass."
    if View.ALIGNED in summary.lead.views:
        yield (
            "Alignment takes four steps: the same definition (the rescored view), the raw "
            "passages as evidence, the same claims, and the share of claims as the score. Each "
            "aligned score still comes from the tool's own verdict prompt. A step's part is the "
            "gap before it minus the gap after it, so another order would split the gap "
            "differently. Native and aligned figures are compared only on rows that both tools "
            "scored at every step."
        )
    if REFERENCE in info.tools:
        yield (
            "The reference is samejudge's own pair of prompts on the same judge. It splits the "
            "answer into claims, names each fault and quotes the evidence. It is one more "
            "opinion, not ground truth, and stays out of the figures between tools."
        )
    unit = "questions, each with all its answers" if base.units < base.rows else "rows"
    yield (
        f"Ranges beside a figure are 95% intervals: Wilson's for shares, and otherwise a paired "
        f"percentile bootstrap of {base.draws:,} draws with seed {base.seed}, over "
        f"{base.units:,} {unit}. There is no bootstrap below 30. A pair uses the rows that both "
        "tools scored, and a missing score is never filled in. No score here can tell whether "
        "a passage is itself wrong or stale."
    )
