"""Everything about the judge that can move a score."""

from typing import Any, Literal

from pydantic import BaseModel


class Dialect(BaseModel, frozen=True):
    """What the endpoint turned out to accept."""

    dropped: tuple[str, ...] = ()
    """Parameters that it rejects, left out for every tool alike."""
    limit_name: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    context_window: int | None = None
    reported_model: str | None = None
    checked: bool = False
    """False while this is only the provider's preset."""


class Pin(BaseModel, frozen=True):
    provider: str
    model: str
    revision: str | None = None
    base_url: str | None = None
    temperature: float | None = 0
    seed: int = 0
    max_tokens: int = 4096
    context_window: int | None = None
    extra_body: dict[str, Any] = {}
    embedder: str
    reference_prompts: int
    """The version of samejudge's own prompts."""
    dialect: Dialect = Dialect()

    @property
    def judge(self) -> str:
        revision = f"@{self.revision[:12]}" if self.revision else ""
        return f"{self.provider}:{self.model}{revision}"

    @property
    def sent_temperature(self) -> float | None:
        return None if "temperature" in self.dialect.dropped else self.temperature

    @property
    def sent_seed(self) -> int | None:
        return None if "seed" in self.dialect.dropped else self.seed

    @property
    def window(self) -> int | None:
        return self.context_window or self.dialect.context_window

    def differences(self, other: Pin) -> list[str]:
        """The settings that differ, each as "name: this value, not the other"."""
        return [
            f"{name} {value!r}, not {getattr(other, name)!r}"
            for name, value in self
            if name != "dialect" and value != getattr(other, name)
        ]
