"""Which language a document or a question is in."""

import re
from functools import cache
from itertools import pairwise
from typing import Any

from rag.text.stopwords import STOPWORDS
from rag.text.words import key_of, words

_SAMPLE = 2000
_SURE = 0.9
_LIKELY = 0.5
_LONGEST_WITHOUT_KANA = 8
_LATIN = re.compile("[a-z]")
_HAN = re.compile("[\u4e00-\u9fff]")
_CODE = re.compile(r"[a-z]{2}(?:[-_]\w+)?")
_NAMES = {
    "en": "english eng englisch",
    "de": "german deutsch deu ger",
    "fr": "french français fra fre",
    "es": "spanish español spa",
    "it": "italian italiano ita",
    "pt": "portuguese português por",
    "nl": "dutch nederlands nld",
    "zh": "chinese 中文 zho",
    "ja": "japanese 日本語 jpn",
}


def detect_language(text: str, fallback: str = "en") -> str:
    """Return an ISO 639-1 code; the fallback where the text is too short or mixed to tell."""
    middle = max(0, (len(text) - _SAMPLE) // 2)
    language, probability = _identifier().classify(text[middle : middle + _SAMPLE])
    return str(language) if probability >= _SURE else fallback


def language_code(name: str) -> str:
    """Return the code for "de", "de-AT", "German" or "Deutsch"; nothing for what is unknown."""
    name = name.strip().lower()
    if _CODE.fullmatch(name):
        return name[:2]
    return next((code for code, names in _NAMES.items() if name in names.split()), "")


def language_of_question(question: str, fallback: str = "en") -> str:
    """Go by function words where they are clear, since names mislead in so short a text."""
    keys = {word.key for word in words(question)}
    votes = {code: len(keys & known) for code, known in STOPWORDS.items() if code != "zh"}
    first, second = sorted(votes, key=lambda code: (-votes[code], code != fallback))[:2]
    if votes[first] > max(votes[second], 1) and first in ("en", "de"):
        return first  # the Romance languages share too many such words
    if (letters := "".join(filter(str.isalpha, question))) and not _HAN.sub("", letters):
        return _language_of_han(letters, fallback)
    guess, probability = _identifier().classify(question.lower())
    is_latin = bool(_LATIN.search(question)) or not any(map(str.isalpha, question))
    if not is_latin or (len(keys) > 3 and probability >= (_LIKELY if votes[first] else _SURE)):
        return str(guess)
    return first if votes[first] > votes[second] and votes.get(guess) else fallback


def _language_of_han(characters: str, fallback: str) -> str:
    """With no kana to go by, it is Japanese if the talk was, or if only Japan has its forms."""
    forms = ("big5", "gb2312", "shift_jis")
    big5, gb2312, jis = (len(characters.encode(each, "ignore")) for each in forms)
    is_japanese = jis > max(big5, gb2312) or (fallback == "ja" and jis >= max(big5, gb2312))
    is_short = len(characters) <= _LONGEST_WITHOUT_KANA
    return "ja" if is_japanese and is_short else "zh"


def are_comparable_in_english(one: str, other: str) -> bool:
    """Tell whether an English model's similarity of two texts means anything.

    To it all texts in another script are alike, so those must look alike too.
    """
    fewer, more = sorted((set(pairwise(key_of(each))) for each in (one, other)), key=len)
    is_readable = all(
        2 * len(_LATIN.findall(x.lower())) > sum(map(str.isalpha, x)) for x in (one, other)
    )
    return is_readable or 2 * len(fewer & more) > len(fewer)


def is_traditional_chinese(text: str) -> bool:
    """Tell whether a text has more characters of Taiwan's standard set than of the mainland's."""
    han = "".join(_HAN.findall(text))
    return len(han.encode("big5", "ignore")) > len(han.encode("gb2312", "ignore"))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Three-letter codes are mostly regional varieties, which would split a language's votes.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier
