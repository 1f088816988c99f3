"""The judges' checks, kept by pin in samejudge's cache."""

import hashlib
import json
from pathlib import Path

from filelock import FileLock

from samejudge.core.cache import cache_folder
from samejudge.core.pin import Pin
from samejudge.store.files import replacing
from samejudge.store.info import CheckResult


def find_check(pin: Pin | None) -> CheckResult | None:
    """The check of this very judge. One that cannot be read counts as none."""
    try:
        return CheckResult.model_validate_json(_path(pin).read_bytes()) if pin else None
    except OSError, ValueError:
        return None


def keep_check(pin: Pin, result: CheckResult) -> bool:
    """Keep the result, unless a fuller check is already kept. Says whether it did."""
    path = _path(pin)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        kept = find_check(pin)
        if kept and kept.cases * len(kept.right) > result.cases * len(result.right):
            return False
        with replacing(path) as file:
            file.write(result.model_dump_json(indent=2) + "\n")
    return True


def _path(pin: Pin) -> Path:
    # The embedder has no part in faithfulness. An alias that now reports another model has.
    settings = pin.model_dump(mode="json", exclude={"embedder", "dialect"})
    key = json.dumps([settings, pin.dialect.reported_model], sort_keys=True)
    return cache_folder() / "checks" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
