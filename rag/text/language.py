"""Which language a document is in."""

from functools import cache
from typing import Any

_SAMPLE = 2000
_SURE = 0.9


def detect_language(text: str, fallback: str = "en") -> str:
    """Return an ISO 639-1 code; the fallback where the text is too short or mixed to tell."""
    middle = max(0, (len(text) - _SAMPLE) // 2)
    language, probability = _identifier().classify(text[middle : middle + _SAMPLE])
    return str(language) if probability >= _SURE else fallback


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Three-letter codes are mostly regional varieties, which would split a language's votes.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier
