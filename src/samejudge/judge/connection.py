"""From a user's options to a pin, and from a pin to a client."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from threading import Thread

from samejudge.core.errors import InputError, Unfinished, unknown
from samejudge.core.pin import Dialect, Pin
from samejudge.judge import embedded
from samejudge.judge.batch import Batch
from samejudge.judge.client import Client
from samejudge.judge.embeddings import LocalEmbeddings, read_embedding
from samejudge.judge.endpoint import Endpoint, Rejected, Unanswered
from samejudge.judge.handshake import diagnose, greeting, negotiate
from samejudge.judge.ledger import Ledger
from samejudge.judge.live import LiveRoute
from samejudge.judge.messages import Json, Reply, Source, Waiting, embedding_request
from samejudge.judge.onnx_embedder import DEFAULT_MODEL, DEFAULT_REVISION
from samejudge.judge.presets import PRESETS, Address, address_of, preset_for, require_key
from samejudge.judge.prices import Budget, Price, listed_price
from samejudge.judge.slots import Brake, Slots

_PINNED = {
    "model", "messages", "temperature", "seed", "max_tokens", "max_completion_tokens",
    "response_format", "n", "stream",
}  # fmt: skip
_BATCH_ROWS_AT_ONCE = 16
_CHAT = "chat/completions"


@dataclass(frozen=True, kw_only=True)
class JudgeOptions:
    judge: str = "local"
    base_url: str | None = field(default=None, repr=False)
    embedder: str = "local"
    temperature: float | None = 0
    seed: int = 0
    max_tokens: int | None = None
    context_window: int | None = None
    extra_body: Json = field(default_factory=dict)
    concurrency: int | None = None
    timeout: float = 120
    budget: float | None = None
    price: Price | None = None

    @cached_property
    def local_model(self) -> embedded.LocalModel:
        return embedded.find_model(self.judge.partition(":")[2] or None)

    def pin(self, reference_prompts: int) -> Pin:
        """The pin as asked for, before the endpoint has had its say."""
        provider, model = _named("judge", self.judge, ["local", "batch", *PRESETS])
        if clash := _PINNED.intersection(self.extra_body):
            raise InputError(f"--extra-body cannot set {min(clash)}: the pin does.")
        if self.base_url and provider not in PRESETS and self.embedder.startswith("local"):
            raise InputError("--base-url needs a judge to go with it: --judge openai:MODEL.")
        revision = base_url = None
        if provider == "local":
            model, revision = self.local_model.name, self.local_model.revision
            dialect = Dialect(context_window=embedded.DEFAULT_WINDOW)
        elif provider == "batch":
            dialect = PRESETS["openai"].dialect
        else:
            base_url = address_of(provider, self.base_url).public
            dialect = preset_for(provider, base_url).dialect
        return Pin(
            provider=provider,
            model=model,
            revision=revision,
            base_url=base_url,
            temperature=None if self.temperature is None else float(self.temperature),
            seed=self.seed,
            max_tokens=self.max_tokens or (2048 if provider == "local" else 4096),
            context_window=self.context_window,
            extra_body=self.extra_body,
            embedder=self._embedder(),
            reference_prompts=reference_prompts,
            dialect=dialect,
        )

    def price_for(self, pin: Pin) -> Price | None:
        price = self.price or listed_price(pin)
        if price is None and self.budget is not None:
            raise InputError(f"--budget needs the price of {pin.judge}. Give --price IN,OUT.")
        return price

    def slots_for(self, pin: Pin) -> int:
        if pin.provider in PRESETS:
            return self.concurrency or preset_for(pin.provider, pin.base_url).concurrency
        return self.concurrency or (
            embedded.SLOTS if pin.provider == "local" else _BATCH_ROWS_AT_ONCE
        )

    def _embedder(self) -> str:
        provider, model = _named("embedder", self.embedder, ["local", *PRESETS])
        if provider == "local" and model in ("", DEFAULT_MODEL):
            model = f"{DEFAULT_MODEL}@{DEFAULT_REVISION}"
        return f"{provider}:{model}"


def _named(what: str, name: str, providers: list[str]) -> tuple[str, str]:
    provider, _, model = name.partition(":")
    if provider not in providers:
        error = unknown(f"{what} provider", provider, providers)
        raise InputError(f"{error} --{what} takes PROVIDER:MODEL.")
    if not model and provider != "local":
        raise InputError(f"--{what} {provider} needs a model: {provider}:MODEL.")
    return provider, model


@asynccontextmanager
async def connect(
    options: JudgeOptions,
    pin: Pin,
    ledger: Ledger,
    *,
    chats: bool,
    embeds: bool,
    unanswered_before: int,
    say: Callable[[str], None],
    models: Callable[[Slots], Endpoint] | None = None,
) -> AsyncIterator[Client]:
    """A client for the pin. An endpoint that is new to the pin is tried first, to complete it.

    `models` serves the embedded judge somewhere other than in this process.
    """
    check = not pin.dialect.checked
    brake, price = Brake(), options.price_for(pin)
    budget = None
    if options.budget is not None and price:
        budget = Budget(options.budget, price, pin.max_tokens)
    cap = options.slots_for(pin)
    slots = Slots(cap)
    route = partial(LiveRoute, brake=brake, unanswered_before=unanswered_before)

    async with AsyncExitStack() as stack:

        async def reach(provider: str, base_url: str | None) -> Endpoint:
            address = address_of(provider, base_url)
            require_key(provider, address)
            return await stack.enter_async_context(Endpoint.open(address, slots, options.timeout))

        embedder: Source
        provider, _, model = pin.embedder.partition(":")
        if provider == "local" or not embeds:
            embedder = LocalEmbeddings(model, say)
            if check and embeds:
                await embedder.reply(embedding_request(pin, "ready"), 0)
        else:
            shares_address = provider == pin.provider or pin.provider not in PRESETS
            endpoint = await reach(provider, options.base_url if shares_address else None)
            hello, name = embedding_request(pin, "ready"), f"embeddings from {model!r}"
            embedder = route(endpoint, "embeddings", read_embedding, hello, name)

        chat: Source
        if pin.provider == "batch" or not chats:  # nothing to start or to reach
            chat = Batch(ledger, brake, budget)
        else:
            if pin.provider == "local" and models:
                endpoint = models(slots)
            elif pin.provider == "local":
                await _abandonable(lambda: options.local_model.fetch(say))
                serving = embedded.serve(options.local_model, context_window=pin.window, say=say)
                server = await asyncio.to_thread(stack.enter_context, serving)
                address = Address(server.base_url, {"Authorization": f"Bearer {server.key}"})
                endpoint = await stack.enter_async_context(Endpoint.open(address, slots, None))
            else:
                endpoint = await reach(pin.provider, options.base_url)
            name = f"the model {pin.model!r}"
            chat = route(endpoint, _CHAT, Reply.from_completion, greeting(pin), name, budget=budget)
            if check and pin.provider != "local":
                try:
                    pin = await negotiate(pin, endpoint, chat.greet)
                except Waiting as stop:
                    raise Unfinished(str(stop)) from None
                chat.greeting = greeting(pin)

        if pin.window and pin.max_tokens > pin.window / 2:
            raise InputError(
                f"--max-tokens {pin.max_tokens} takes over half of the judge's window of "
                f"{pin.window} tokens. Give --max-tokens {pin.window // 4}."
            )
        if check and isinstance(embedder, LiveRoute):
            try:
                await embedder.greet(embedder.greeting)
            except (Rejected, Unanswered) as error:
                raise diagnose(error, embedder.endpoint, embedder.name) from None
        client = Client(pin, ledger, chat, embedder, brake, cap)
        stack.push_async_callback(client.close)
        yield client


async def _abandonable(work: Callable[[], object]) -> None:
    """Wait for blocking work that Ctrl-C need not wait for, such as a download of gigabytes."""
    done: Future[object] = Future()

    def run() -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(work())
            except Exception as error:
                done.set_exception(error)

    Thread(target=run, daemon=True).start()
    await asyncio.wrap_future(done)
