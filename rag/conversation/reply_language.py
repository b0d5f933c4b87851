"""Which language to reply in."""

from collections.abc import Sequence

from rag.answer.result import Answer
from rag.conversation import memory
from rag.text.language import is_traditional_chinese, language_of_question
from rag.text.words import words


def reply_language(message: str, earlier: Sequence[Answer]) -> str:
    """Return a message's language, or where that is unclear that of the turns before it."""
    asked = [each.standalone for each in memory.recent_turns(earlier)]
    asked = [each for each in asked if words(each) and not each.startswith("(")]  # as "(An image)"
    language = language_of_question(message, language_of_question(asked[-1]) if asked else "en")
    is_traditional = language == "zh" and is_traditional_chinese("".join([*asked, message]))
    return "zh-Hant" if is_traditional else language
