"""How well the `nli` tool separates faithful answers from unfaithful ones.

    OMP_NUM_THREADS=1 nice python experiments/nli_accuracy.py FILE.jsonl ...

Each file needs a `faithful` column. Rows without a label are left out, and the intervals
resample questions. Runs are kept under --out, so an interrupted one resumes.
"""

import argparse
import json
from pathlib import Path

import pandas as pd

import samejudge
from samejudge import stats


def measure(file: Path, out: Path) -> None:
    rows = [json.loads(line) for line in file.read_bytes().splitlines()]
    labelled = [row for row in rows if row["faithful"] is not None]
    run = samejudge.run(
        labelled,
        tools="nli",
        metrics="faithfulness",
        native_only=True,
        out=out / file.stem,
    )
    table = pd.DataFrame(labelled).set_index("id")
    table["nli"] = run.scores.set_index("id").score
    print(f"{file.name}: {table.nli.count()} of {len(table)} labelled rows scored")
    print(stats.accuracy(table[["nli"]], labels=table.faithful, clusters=table.question))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/nli-accuracy"))
    arguments = parser.parse_args()
    for file in arguments.files:
        measure(file, arguments.out)
