"""Which model `--judge local:...` names, and how it becomes a GGUF file on this machine."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from samejudge.core.cache import cache_folder
from samejudge.core.errors import InputError, Unfinished
from samejudge.judge.embedded import hub
from samejudge.judge.embedded.hub import Say
from samejudge.judge.embedded.prompting import Prompting, smollm_template
from samejudge.store.files import PARTIAL

_HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/(.+\.gguf)")


@dataclass(frozen=True)
class GgufFile:
    name: str
    revision: str
    """The SHA-256 of the file."""
    path: Path

    def fetch(self, say: Say) -> Path:
        return self.path


@dataclass(frozen=True)
class HubFile:
    repo: str
    file: str
    revision: str

    @property
    def name(self) -> str:
        return f"{self.repo}/{self.file}"

    def fetch(self, say: Say) -> Path:
        # Only a download by branch records the commit that `commit_of` finds next time.
        hub.download(self.repo, None, [self.file], say)
        [path] = hub.download(self.repo, self.revision, [self.file], say)
        return path


@dataclass(frozen=True, kw_only=True)
class BuiltIn:
    """A publisher's safetensors, converted on first use."""

    name: str
    revision: str
    shards: tuple[str, ...]
    pre_tokeniser: str
    """llama.cpp's name for the way the tokeniser splits text."""
    size: int
    """Bytes after conversion, rounded up."""
    prompting: Prompting

    def fetch(self, say: Say) -> Path:
        from filelock import FileLock, Timeout

        cache = cache_folder()
        path = cache / f"{self.name.partition('/')[2]}-{self.revision[:12]}-Q4_0.gguf"
        if path.exists():
            return path
        lock = FileLock(f"{path}.lock")
        try:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                say(f"Waiting for another process to prepare {self.name}.")
                lock.acquire()
            if not path.exists():
                self._prepare(path, say)
        except OSError as error:
            raise Unfinished(
                f"Could not write the model to {cache}: {error.strerror or error}. "
                "SAMEJUDGE_CACHE names another folder."
            ) from error
        finally:
            lock.release()
        return path

    def _prepare(self, path: Path, say: Say) -> None:
        from samejudge.judge.embedded.convert import convert

        partial = path.with_name(path.name + PARTIAL)
        partial.unlink(missing_ok=True)  # left by a kill
        hub.require_space(path.parent, self.size)
        files = ["config.json", "tokenizer.json", *self.shards]
        config, tokeniser, *shards = hub.download(
            self.name, self.revision, files, say, spare=self.size
        )
        say(f"Converting {self.name} to 4 bits ({hub.readable(self.size)}) in {path.parent}, once.")
        try:
            convert(config, tokeniser, shards, self.pre_tokeniser, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


type LocalModel = BuiltIn | GgufFile | HubFile


DEFAULT = BuiltIn(
    name="HuggingFaceTB/SmolLM3-3B",
    revision="fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    shards=("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
    pre_tokeniser="smaug-bpe",
    size=1_900_000_000,
    # The publisher's layout for replies without thinking, less its dates.
    prompting=Prompting(
        smollm_template(
            opening="## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n",
            closing="\n\n",
            reply="<think>\n\n</think>\n",
        ),
        longest=65_536,
    ),
)
TINY = BuiltIn(
    name="HuggingFaceTB/SmolLM2-135M-Instruct",
    revision="12fd25f77366fa6b3b4b768ec3050bf629380bac",
    shards=("model.safetensors",),
    pre_tokeniser="smollm",
    size=92_000_000,
    prompting=Prompting(smollm_template(opening="", closing="<|im_end|>\n", reply=""), 8192),
)
_BUILT_IN = {model.name: model for model in (DEFAULT, TINY)}


def find_model(spec: str | None) -> LocalModel:
    """The model that follows `local:`. Only a hub file not yet cached needs the network."""
    if spec is None:
        return DEFAULT
    if spec in _BUILT_IN:
        return _BUILT_IN[spec]
    path = Path(os.path.expanduser(spec))  # noqa: PTH111 (Path raises on an unknown user)
    if path.is_file():
        return GgufFile(path.name, _gguf_hash(path), path.absolute())
    if (named := _HUB_FILE.fullmatch(spec)) and not path.parent.is_dir():
        repo, file = named.groups()
        return HubFile(repo, file, hub.commit_of(repo, file))
    raise InputError(
        f"There is no model file {spec!r}. Give the path of a GGUF file, a hub file as "
        f"OWNER/REPO/FILE.gguf, or one of: {', '.join(_BUILT_IN)}."
    )


def _gguf_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            if not file.peek().startswith(b"GGUF"):
                raise InputError(f"{path} is not a GGUF file.")
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
