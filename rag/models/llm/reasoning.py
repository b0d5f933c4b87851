"""Keeping a thinking model's reasoning out of its answer.

A server may send the reasoning apart, or leave it in the text between tags. Where the model's
template opens the tag, the text has only the closing one, and nothing marks it as reasoning until
that comes.
"""

import re
from dataclasses import dataclass

from rag.models.llm.server import Delta

_OPENINGS = ("<think>", "<thinking>", "[THINK]")
_CLOSING = re.compile(r"</think>|</thinking>|\[/THINK\]")
_UNQUOTED_CLOSING = re.compile(rf"(?<!\w )(?<![`\"“])(?:{_CLOSING.pattern})")
_THINKING_NAME = re.compile(
    r"think|reason|qwen-?3(?!.*(?:instruct|coder))|qwq|gpt-oss|magistral|(?<![a-z])r1(?!\d)",
    re.IGNORECASE,
)


def is_named_as_thinking(model: str) -> bool:
    """Guess, for a server that does not say which models think."""
    return bool(_THINKING_NAME.search(model))


@dataclass
class StreamedReply:
    """A reply as far as it has come. If it `is_suspect`, its text may be untagged reasoning."""

    is_suspect: bool
    is_json: bool
    ending: str = ""
    prompt_tokens: int = 0
    _text: str = ""
    _has_reasoning_apart: bool = False
    _shown: str = ""

    def add(self, delta: Delta) -> None:
        """Take in a step of the stream."""
        self._text += delta.text
        self._has_reasoning_apart |= bool(delta.reasoning.strip())
        self.ending = delta.ending or self.ending
        self.prompt_tokens = delta.prompt_tokens or self.prompt_tokens

    @property
    def has_reasoning(self) -> bool:
        """Whether the model was seen to think. Some that do not still write the empty tags."""
        reasoning = self._split()[0].strip()
        return self._has_reasoning_apart or reasoning not in ("", *_OPENINGS)

    @property
    def answer(self) -> str:
        """The text that is known not to be reasoning."""
        reasoning, answer = self._split()
        if self.ending not in ("", "length") or reasoning or self._has_reasoning_apart:
            return answer
        may_open = any(tag.startswith(answer.lstrip()) for tag in _OPENINGS)
        return "" if may_open or (self.is_suspect and not self.is_json) else answer

    def unshown(self) -> str:
        """Return what the answer has gained since the last call."""
        shown, self._shown = self._shown, self.answer
        return self._shown.removeprefix(shown)

    def _split(self) -> tuple[str, str]:
        """Part the text into reasoning and answer. An answer may quote a tag, and JSON too."""
        text = self._text.lstrip()
        if self.is_json and text.startswith("{"):
            return "", text
        if closing := (_CLOSING if text.startswith(_OPENINGS) else _UNQUOTED_CLOSING).search(text):
            return text[: closing.start()] or " ", text[closing.end() :].lstrip()
        return (text, "") if text.startswith(_OPENINGS) else ("", text)
