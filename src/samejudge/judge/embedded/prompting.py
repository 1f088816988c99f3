"""Chat templates that give the same prompt on any day, with thinking off."""

from dataclasses import dataclass
from pathlib import Path

from samejudge.core.errors import InputError

# The zero-width space keeps a passage that quotes <|im_end|> from ending the turn.
_CHATML = """\
{%- macro text(message) %}{{ message.content | replace('<|', '<\u200b|') }}{% endmacro -%}
{{ '<|im_start|>system\n' + opening }}
{%- if messages[0].role == 'system' %}{{ text(messages[0]) }}
{%- else %}You are a helpful AI assistant named SmolLM, trained by Hugging Face.{% endif -%}
{{ closing }}
{%- for message in messages %}{% if not (loop.first and message.role == 'system') -%}
{{ '<|im_start|>' + message.role + '\n' }}{{ reply if message.role == 'assistant' else '' }}
{{- text(message) }}{{ '<|im_end|>\n' }}
{%- endif %}{% endfor -%}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' + reply }}{% endif -%}
"""

# The three ways in which llama.cpp tells a template the date.
_STOPPED_CLOCK = (
    "{% set date_string = '01 Jan 2025' %}{% set datetime = date_string %}"
    "{% macro strftime_now(format) %}01 Jan 2025{% endmacro %}"
)


@dataclass(frozen=True)
class Prompting:
    template: str
    longest: int
    """The context length that the model was trained for."""


def smollm_template(*, opening: str, closing: str, reply: str) -> str:
    """ChatML, with text around the system message and at the start of each reply."""
    texts = {"opening": opening, "closing": closing, "reply": reply}
    return "".join(f"{{% set {name} = {text!r} %}}" for name, text in texts.items()) + _CHATML


def read_prompting(path: Path) -> Prompting:
    """A GGUF file's own template, with its clock stopped."""
    from gguf import GGUFReader, Keys

    try:
        fields = GGUFReader(path).fields
        architecture = fields[Keys.General.ARCHITECTURE].contents()
        longest = fields[Keys.LLM.CONTEXT_LENGTH.format(arch=architecture)].contents()
    except (LookupError, ValueError) as error:
        raise InputError(f"{path} is damaged or holds no language model: {error}.") from error
    # Without a template of its own, llama.cpp uses plain ChatML.
    own = fields.get(Keys.Tokenizer.CHAT_TEMPLATE)
    return Prompting(_STOPPED_CLOCK + own.contents() if own else "", longest)
