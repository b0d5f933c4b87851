"""Sentence boundaries, as offsets."""

import regex

_BOUNDARY = regex.compile(
    r"""
      (?P<stop>(?<![.!?…])[.!?…]++["'”’»)\]]*+)\s++(?=["'“‘„«(\[*_]*+[\p{Lu}\p{Lo}\p{N}])
    | [。！？।؟]+[”’」』）]*\s*
    | \n[ \t]*\n\s*
    | \n(?=[ \t]*(?:[-*+•|]|\d+[.)])[ \t])
    """,
    regex.VERBOSE,
)
_ABBREVIATION = regex.compile(
    r"""(?r)(?:
      (?<![\p{L}\p{N}'’°/])\p{L}
    | (?:^|\n)[ \t]*[\d.]{1,6}
    | \b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Col|Lt|Sgt|Capt|Rev|Hon|Gov|Sen|Rep|Bros|No|Nr
          |Art|Sec|Fig|Vol|vol|vs|cf|ca|pp|al|approx|bzw|vgl|ggf
          |Pub|Stat|ch|Cong|Sess|Reg|Ord|Proc|div|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)
    )\Z""",
    regex.VERBOSE,
)
# In German a number with a full stop is an ordinal, unless a word that opens sentences follows.
_GERMAN = regex.compile(r"[äöüß]|\b(?:und|der|das|ist|nicht|mit|de[mn]|wird|vom|zum|im|findet)\b")
_ORDINAL = regex.compile(
    r"""(?<=(?<![\w.,])\d{1,3}\.\s+)
    (?!(?:D(?:er|ie|as|e[mn]|ies\w*|a\w{0,6})|E(?:r|s|in\w*)|Sie|Wir|Ich|I[mn]|A(?:m|n|b|us|uf|lle\w*)
         |Bei|Bitte|Mit|Nach|Für|Zu[mr]?|Vo[mnr]|Wenn|Sonst|Jede\w*|Unser\w*|Ihr\w*)\b)""",
    regex.VERBOSE,
)
_GERMAN_MONTH = regex.compile(
    r"(?:Januar|Februar|März|Mai|Ju[nl]i|Oktober|Dezember)\b"
    r"|(?:Jan|Feb|Apr|Aug|Sep|Okt|Nov|Dez)\w{0,6}\.? \d{4}\b"
)
_GERMAN_ABBREVIATION = regex.compile(
    r"(?r)\b(?:Abs|inkl|zzgl|evtl|gem|Str|Okt|Dez|Mio|Mrd|max|min|mind|lt|Ziff|Tel|insb|sog)\Z"
)
_NEARBY = 120  # characters


def sentences(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each sentence, list item or table row."""
    cuts = [match.end() for match in _BOUNDARY.finditer(text) if _ends_a_sentence(text, match)]
    spans = (trim(text, *span) for span in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """Move a span's ends past white space."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def _ends_a_sentence(text: str, match: regex.Match[str]) -> bool:
    if match["stop"] != "." or match[0].count("\n") > 1:
        return True
    if text.startswith("(", match.end()) and text.endswith(
        ("Inc", "Ltd", "Corp"), 0, match.start()
    ):
        return False
    before, after = (max(0, match.start() - 12), match.start()), match.end()
    is_ordinal = text[match.start() - 1 : match.start()].isdigit() and _ORDINAL.match(text, after)
    if is_ordinal and _GERMAN_MONTH.match(text, after):
        return False
    if is_ordinal or _GERMAN_ABBREVIATION.match(text, *before):
        is_german = _GERMAN.search(text, max(0, after - _NEARBY), after + _NEARBY)
        return not (is_german or _ABBREVIATION.match(text, *before))
    return _ABBREVIATION.match(text, *before) is None
