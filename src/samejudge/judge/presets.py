"""The providers' addresses, keys and habits."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from samejudge.core.errors import InputError
from samejudge.core.pin import Dialect


@dataclass(frozen=True)
class Preset:
    base_url: str | None
    key_variable: str | None
    needs_key: bool = True
    dialect: Dialect = field(default_factory=Dialect)
    """The first guess, which the check corrects. Parameters that are silently ignored go here."""
    concurrency: int = 32


_COMPLETION_TOKENS = Dialect(limit_name="max_completion_tokens")

PRESETS = {
    "openai": Preset("https://api.openai.com/v1", "OPENAI_API_KEY", dialect=_COMPLETION_TOKENS),
    "azure": Preset(None, "AZURE_OPENAI_API_KEY", dialect=_COMPLETION_TOKENS),
    "anthropic": Preset(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        dialect=Dialect(dropped=("seed", "response_format")),
    ),
    "gemini": Preset("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "openrouter": Preset("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": Preset("http://localhost:11434/v1", None, needs_key=False, concurrency=4),
    "vllm": Preset("http://localhost:8000/v1", "VLLM_API_KEY", needs_key=False),
    "llamacpp": Preset("http://localhost:9931/v1", "LLAMA_API_KEY", needs_key=False, concurrency=4),
}
_ANY_SERVER = Preset(None, "OPENAI_API_KEY", needs_key=False)
_ENTRA_TOKEN = "AZURE_OPENAI_AD_TOKEN"
_SHORTEST_KEY = 8
"""A shorter one may be a placeholder such as "x", so it is redacted only as a word of its own."""


@dataclass(frozen=True)
class Address:
    """Where requests go, and with which key."""

    url: str = field(repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    key_variable: str | None = None

    @property
    def public(self) -> str:
        """The address as it may be written down. A query can hold a key, so most of it goes."""
        parts = urlsplit(self.url)
        query = urlencode([item for item in parse_qsl(parts.query) if item[0] == "api-version"])
        return parts._replace(path=parts.path.rstrip("/"), query=query).geturl()

    def route(self, path: str) -> str:
        parts = urlsplit(self.url)
        return parts._replace(path=f"{parts.path.rstrip('/')}/{path}").geturl()

    def redact(self, text: str) -> str:
        """Servers echo keys in their errors."""
        secrets = [value.removeprefix("Bearer ") for value in self.headers.values()]
        for item in urlsplit(self.url).query.split("&"):
            name, _, value = item.partition("=")
            if name != "api-version":
                secrets += [value, unquote(value), quote(unquote(value), safe="")]
        for secret in filter(None, secrets):
            edge = r"(?<!\w){}(?!\w)" if len(secret) < _SHORTEST_KEY else "{}"
            text = re.sub(edge.format(re.escape(secret)), "[key]", text)
        return text


def preset_for(provider: str, base_url: str | None) -> Preset:
    own = base_url is None or base_url.rstrip("/") == PRESETS[provider].base_url
    return _ANY_SERVER if provider == "openai" and not own else PRESETS[provider]


def address_of(provider: str, base_url: str | None) -> Address:
    """The provider's address and key, read from its own environment variables and no others."""
    preset = preset_for(provider, base_url)
    url = _checked(base_url or preset.base_url or _azure_url())
    key = _key(preset.key_variable)
    if provider == "azure":
        if key:
            return Address(url, {"api-key": key}, preset.key_variable)
        if token := _key(_ENTRA_TOKEN):
            return Address(url, {"Authorization": f"Bearer {token}"}, _ENTRA_TOKEN)
    return Address(url, {"Authorization": f"Bearer {key}"} if key else {}, preset.key_variable)


def require_key(provider: str, address: Address) -> None:
    if preset_for(provider, address.url).needs_key and not address.headers:
        token = f" or {_ENTRA_TOKEN}" if provider == "azure" else ""
        raise InputError(f"No key for {provider}: set {address.key_variable}{token}.")


def _key(variable: str | None) -> str:
    key = os.environ.get(variable, "").strip() if variable else ""
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key in {variable} holds a line break or another stray character.")
    return key


def _azure_url() -> str:
    endpoint = os.environ.get("AZURE_OPENAI_ENDPOINT", "").strip().rstrip("/")
    if not endpoint:
        raise InputError("No address for azure: set AZURE_OPENAI_ENDPOINT or give --base-url.")
    return endpoint.removesuffix("/openai/v1") + "/openai/v1"


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise InputError("The judge's address must be a URL such as http://localhost:8000/v1.")
    if "@" in parts.netloc:
        raise InputError("The judge's address holds a password. Use the key variable instead.")
    return url
