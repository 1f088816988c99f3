"""Sentences, windows, and the real cross-encoder."""

from itertools import pairwise

import pytest
from extras import needs
from ferry import CLEAN, INVENTED, MIXED, PASSAGES, row
from hypothesis import given, settings
from hypothesis import strategies as st

from samejudge.tools.nli import MODEL, REVISION, WINDOW, sentences, windows

NATIVE = {"tools": "nli", "metrics": "faithfulness", "native_only": True}


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. J. Ng paid 4.50 in the U.S. office.", 'She said "Go."', "why not ?", "ok"],
        ["渡轮七点开。", "自行车免费！"],
    ],
)
def test_sentences(parts):
    text = f" {' '.join(parts)}\n\n"
    assert [text[start:end] for start, end in sentences(text)] == parts


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.sampled_from(["word ", "end. ", "\n", "x" * 300, "long " * 40]), max_size=40))
def test_windows_fit_and_lose_nothing(pieces):
    def size(text):
        return len("".join(text.split()))

    text = "".join(pieces)
    spans = list(windows(text, size))
    assert all(size(text[start:end]) <= WINDOW for start, end in spans)
    assert all(second[0] < first[1] for first, second in pairwise(spans))
    assert size(text[spans[0][0] : spans[-1][1]] if spans else "") == size(text)


@needs("nli")
def test_verdicts_equal_the_model_called_directly(scored):
    from transformers import pipeline

    passage = " ".join(PASSAGES)
    rows = [case | {"contexts": [passage]} for case in (CLEAN, MIXED, INVENTED)]
    run = scored(rows, **NATIVE)
    claims = [claim for case in rows for claim in run.claims(case["id"], "nli")]
    classify = pipeline("text-classification", model=MODEL, revision=REVISION, device="cpu")
    theirs = classify([{"text": passage, "text_pair": claim.text} for claim in claims])
    for claim, said in zip(claims, theirs, strict=True):
        assert claim.label == said["label"]
        assert f"{said['label']} {said['score']:.3f}" in claim.reason
    assert len({claim.label for claim in claims}) == 3
    assert run.info.tools["nli"].judge.startswith(MODEL)


@needs("nli")
def test_evidence_at_the_end_of_a_long_passage_is_found_and_cited(scored):
    fact = "The museum was opened by the mayor in 1915."
    passages = ["Tea is served.", "The gallery shows paintings of boats and harbours. " * 60 + fact]
    answer = "The museum opened in 1915.  The museum opened in 1961."
    claims = scored([row("long", answer, passages)], **NATIVE).claims("long", "nli")
    assert [claim.label for claim in claims] == ["entailment", "contradiction"]
    for claim in claims:
        source = claim.evidence
        assert passages[source.passage][source.start : source.end] == fact
        assert answer[slice(*claim.span)] == claim.text


@needs("nli")
def test_a_claim_too_long_to_read_fails_instead_of_being_cut(scored):
    cell = scored([row("rambling", "and so on " * 100)], **NATIVE).cell("rambling", "nli")
    assert cell.status == "failed"
    assert "300 tokens" in cell.reason
