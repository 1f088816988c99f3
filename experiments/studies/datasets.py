"""CLAPNQ, MTRAG and BEGIN as samejudge rows, from their upstream commits or a local folder."""

import csv
import json
from collections.abc import Iterator, Sequence
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import quote
from urllib.request import urlopen

from samejudge import InputError

type Record = dict[str, Any]

GITHUB = "https://raw.githubusercontent.com"


def clapnq(folder: Path | None = None) -> Iterator[Record]:
    release = json.loads(
        _read("IBM/InspectorRAGet/2542139/data/RAG Model Performance.json", folder)
    )
    tasks = {task["task_id"]: task for task in release["tasks"]}
    for result in release["results"]:
        task = tasks[result["task_id"]]
        if (answer := result["output"][0]["content"]).strip():
            yield {
                "id": f"clapnq-{task['task_id'].removeprefix('ClapNQ::')}-{result['model_id']}",
                "question": task["input"][-1]["text"],
                "answer": answer,
                "contexts": [f"{c['title']}\n{c['text'].strip()}" for c in task["contexts"]],
                "faithful": _unanimous(result["scores"]["faithfulness"]),
            }


def mtrag(folder: Path | None = None) -> Iterator[Record]:
    """Without the turns that have no passage, or FiQA's, which are for non-commercial use."""
    file = "mtrag-human/evaluations/reference_subset_with_human_evaluations.json"
    release = json.loads(_read(f"IBM/mt-rag-benchmark/cc5b1d4/{file}", folder))
    tasks = {task["task_id"]: task for task in release["tasks"]}
    passages = {each["document_id"]: each["text"].strip() for each in release["documents"]}
    for result in release["evaluations"]:
        task = tasks[result["task_id"]]
        if task["contexts"] and "fiqa" not in task["Collection"]:
            yield {
                "id": f"mtrag-{task['task_id'].replace('<::>', '-')}-{result['model_id']}",
                "question": task["input"][-1]["text"],
                "answer": result["model_response"],
                "contexts": [passages[each["document_id"]] for each in task["contexts"]],
                "faithful": _unanimous(result["annotations"]["faithfulness"]),
            }


def begin(folder: Path | None = None) -> Iterator[Record]:
    """The Wizard of Wikipedia part, without the answers labelled generic."""
    for split in ("dev", "test"):
        text = _read(f"google/BEGIN-dataset/6e65f0d/wow/begin_{split}_wow.tsv", folder)
        # Quotation marks are plain text in these files, and often unbalanced.
        lines = csv.DictReader(StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE)
        for number, line in enumerate(lines, 1):
            if line["begin_label"] != "Generic":
                yield {
                    "id": f"begin-wow-{split}-{number}",
                    "question": line["message"],
                    "answer": line["response"],
                    "contexts": [line["knowledge"].strip()],
                    "faithful": line["begin_label"] == "Fully attributable",
                }


def source(row_id: str) -> str:
    return row_id.partition("-")[0]


def select(ids: Sequence[str], folder: Path | None = None) -> list[Record]:
    """The rows with these ids, in that order. Only the sets that they name are read."""
    loaders = {"clapnq": clapnq, "mtrag": mtrag, "begin": begin}
    needed = loaders.keys() & map(source, ids)
    rows = {row["id"]: row for name in sorted(needed) for row in loaders[name](folder)}
    if missing := [each for each in ids if each not in rows]:
        raise InputError(f"The upstream files lack {len(missing)} rows, such as {missing[0]}.")
    return [rows[each] for each in ids]


def _unanimous(ratings: dict[str, Record]) -> bool | None:
    """Raters chose from 1 (no) to 4 (yes). None when they fell on both sides."""
    sides = {int(rating["value"]) >= 3 for rating in ratings.values()}
    return sides.pop() if len(sides) == 1 else None


def _read(path: str, folder: Path | None) -> str:
    if folder:
        return (folder / Path(path).name).read_text(encoding="utf-8")
    url = f"{GITHUB}/{quote(path)}"
    try:
        with urlopen(url, timeout=60) as response:
            return str(response.read(), "utf-8")
    except OSError as error:
        raise InputError(f"Cannot fetch {url}: {error}. Give its folder as --upstream.") from None
