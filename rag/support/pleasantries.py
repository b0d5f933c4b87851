"""Greetings and thanks, which are no questions: they are neither searched nor refused."""

import regex

from rag.support.desk_translations import desk_translation_for

# Each phrase is a pattern for letters alone, with no spaces.
_GREETINGS = """
    hi hello hey good(morning|afternoon|evening) hallo guten(morgen|tag|abend) bonjour bonsoir hola
    [你您]好 嗨 哈[囉喽] [早午]安 早上好 こんにちは こんばんは おはよう(ございます)?
    안녕(하세요)? สวัสดี
"""
_THANKS = """
    thanks thankyou cheers (good)?bye danke(schön)? vielendank tschüss merci(beaucoup)?
    (muchas)?gracias [謝谢多感][謝谢][你您]? 再[見见] ありがとう(ございます|ございました)?
    감사합니다 고맙습니다 고마워요? ขอบคุณ(มาก)?
"""
_FILLERS = "there very so much alot ok okay great どうも ครับ ค่ะ คะ"
_NO_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def _any_of(phrases: str) -> str:
    return "|".join(phrases.split())


_PLEASANTRY = regex.compile(
    f"(?:(?P<greeting>{_any_of(_GREETINGS)})|(?P<thanks>{_any_of(_THANKS)})"
    f"|{_any_of(_FILLERS)}){{1,6}}"
)


def reply_to_pleasantry(message: str, language: str) -> str:
    """Return what to say to a message that only greets or thanks; nothing for any other."""
    found = _PLEASANTRY.fullmatch(_NO_LETTERS.sub("", message.lower()))
    if not (found and (found["greeting"] or found["thanks"])):
        return ""
    sentences = desk_translation_for(language)
    return sentences.welcome if found["thanks"] else sentences.greeting
