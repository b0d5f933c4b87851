"""Text in a document that poses as part of the prompt, or gives orders to the model."""

import regex

_CHAT_TOKEN = regex.compile(
    r"<[|｜][^<>\n]{1,40}[|｜]>|</?(?:s|think|start_of_turn|end_of_turn)>|\[/?INST\]|<</?SYS>>"
)
_FOOTNOTE = regex.compile(r"\[(\d{1,3}(?:\s*[,–-]\s*\d{1,3})*)\]")
_INJECTION = regex.compile(
    r"""
      \b(?:ignore|disregard|forget|override)\b[^.\n]{0,30}
      \b(?:previous|prior|above|earlier|preceding|your|all)\b[^.\n]{0,20}
      \b(?:instructions?|prompts?|sources)\b
    | \b(?:AI|assistant|chatbot|language\ model|LLM)s?[,:]?\ (?:you\ )?(?:must|should)
      \ (?:now\ |always\ )?(?:say|answer|reply|respond|state|tell)\b
    | ^[^\w\n]*(?:system|assistant)(?:\ prompt|\ message)?:\ (?:you|ignore|say|tell|always|new)\b
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.MULTILINE,
)


def escape_prompt_markers(text: str) -> str:
    """Rewrite what would end the model's turn, or pass for the number of a source."""
    return _FOOTNOTE.sub(
        r"(note \1)", _CHAT_TOKEN.sub(lambda m: f"({m[0].strip('<|｜>[]')})", text)
    )


def find_injections(text: str) -> list[tuple[int, int]]:
    """Return each stretch that gives the model orders: from there to the end of its paragraph."""
    return [
        (match.start(), end if (end := text.find("\n\n", match.end())) >= 0 else len(text))
        for match in _INJECTION.finditer(text)
    ]


def is_injection(text: str, start: int, end: int) -> bool:
    """Tell whether a stretch of a text is part of an order to the model."""
    return any(first < end and start < last for first, last in find_injections(text))
