"""The one place outside a run's folder where samejudge writes."""

import os
from pathlib import Path

from platformdirs import user_cache_dir


def cache_folder() -> Path:
    return Path(os.environ.get("SAMEJUDGE_CACHE") or user_cache_dir("samejudge")).expanduser()
