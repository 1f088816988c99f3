"""Files from the Hugging Face hub: announced first, resumable, and never fetched twice."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from samejudge.core.errors import InputError, Unfinished

type Say = Callable[[str], None]


def download(
    repo: str, revision: str | None, files: Sequence[str], say: Say, *, spare: int = 0
) -> list[Path]:
    """Local paths of the files. A download must leave `spare` bytes free."""
    with _hub(repo):
        from huggingface_hub import constants, hf_hub_download

        paths = {file: _cached(repo, revision, file) for file in files}
        if missing := [file for file, path in paths.items() if path is None]:
            size = sum(
                hf_hub_download(repo, file, revision=revision, dry_run=True).file_size
                for file in missing
            )
            cache = Path(constants.HF_HUB_CACHE)
            begun = cache.glob(f"models--{repo.replace('/', '--')}/blobs/*.incomplete")
            require_space(cache, size + spare - sum(part.stat().st_size for part in begun))
            say(f"Downloading {repo} ({readable(size)}) from Hugging Face to {cache}, once.")
        return [
            path or Path(hf_hub_download(repo, file, revision=revision))
            for file, path in paths.items()
        ]


def commit_of(repo: str, file: str) -> str:
    """The commit of the cached copy, so that a pin outlives the hub's changes, or the latest."""
    with _hub(repo):
        from huggingface_hub import hf_hub_download

        if path := _cached(repo, None, file):
            return path.parents[file.count("/")].name
        return hf_hub_download(repo, file, dry_run=True).commit_hash


def require_space(folder: Path, size: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < size:
        raise Unfinished(
            f"The model needs {readable(size)} in {folder}, which has {readable(free)} free."
        )


def readable(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _cached(repo: str, revision: str | None, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repo, file, revision=revision)
    return Path(found) if isinstance(found, str) else None


@contextmanager
def _hub(repo: str) -> Iterator[None]:
    """Switch telemetry off, and turn the client's errors into one line."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants, errors

    constants.HF_HUB_DISABLE_TELEMETRY = True  # the user may have imported the client already
    try:
        yield
    except Unfinished:
        raise
    except (
        errors.HFValidationError,
        errors.RemoteEntryNotFoundError,
        errors.RepositoryNotFoundError,
        errors.RevisionNotFoundError,
    ) as error:
        raise InputError(f"Cannot get {repo} from Hugging Face: {_cause(error)}.") from error
    except Exception as error:  # the client's transports share no base class
        raise Unfinished(
            f"Could not download {repo} from Hugging Face: {_cause(error)}. "
            "Run the same command to resume."
        ) from error


def _cause(error: BaseException) -> str:
    if isinstance(error.__cause__, Exception) and not hasattr(error, "response"):
        return _cause(error.__cause__)
    return " ".join(str(error).split("\n")[:3]).strip(" .").replace("  ", " ") or repr(error)
