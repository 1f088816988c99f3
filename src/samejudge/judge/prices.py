"""What calls cost, and the budget that stops them."""

import asyncio
from dataclasses import dataclass

from samejudge.core.pin import Pin
from samejudge.judge.messages import Reply, Request
from samejudge.judge.presets import PRESETS

# Model names match loosely, so only a provider's own address is priced.
_PRICE_LISTS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "gemini": "google",
    "openrouter": "openrouter",
}
_MILLION = 1_000_000


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / _MILLION


def listed_price(pin: Pin) -> Price | None:
    if pin.provider == "local":
        return Price(0, 0)
    batch = pin.provider == "batch"
    if not batch and (
        pin.provider not in _PRICE_LISTS or pin.base_url != PRESETS[pin.provider].base_url
    ):
        return None
    from genai_prices import Usage, calc_price

    # A thousand tokens stay below every long-context tier.
    try:
        price = calc_price(
            Usage(input_tokens=1000, output_tokens=1000),
            pin.model,
            provider_id="openai" if batch else _PRICE_LISTS[pin.provider],
            price_context={"processing": "batch"} if batch else None,
        )
    except LookupError:
        return None
    return Price(float(price.input_price * 1000), float(price.output_price * 1000))


class Budget:
    """Admits a request only when the most that it could cost still fits."""

    def __init__(self, dollars: float, price: Price, max_tokens: int) -> None:
        self.dollars = dollars
        self.spent = 0.0
        self._price = price
        self._max_tokens = max_tokens
        self._held: dict[str, float] = {}
        self._settled = asyncio.Event()

    def _ceiling(self, body: str) -> float:
        # No tokeniser makes more tokens than bytes.
        return self._price.of(len(body), self._max_tokens)

    async def reserve(self, request: Request) -> bool:
        """Wait for room. False when there is none even with nothing in flight."""
        ceiling = self._ceiling(request.body)
        while self.spent + sum(self._held.values()) + ceiling > self.dollars:
            if not self._held:
                return False
            self._settled.clear()
            await self._settled.wait()
        self._held[request.key] = ceiling
        return True

    def charge_loss(self, body: str) -> bool:
        """Count an attempt that got no reply at its worst. False when no other attempt fits."""
        self.spent += self._ceiling(body)
        return self.spent + sum(self._held.values()) <= self.dollars

    def settle(self, request: Request, reply: Reply | None) -> None:
        ceiling = self._held.pop(request.key)
        if reply and reply.input_tokens:
            self.spent += self._price.of(reply.input_tokens, reply.output_tokens)
        elif reply and reply.finish != "refused":
            self.spent += ceiling  # the server does not report its usage
        self._settled.set()

    @property
    def reached(self) -> str:
        return (
            f"Stopped at ${self.spent:.4g}: the next call could pass the budget "
            f"of ${self.dollars:g}."
        )
