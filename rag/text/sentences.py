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
          |Art|Sec|Fig|Vol|vol|vs|cf|ca|pp|al|approx|bzw|vgl|ggf|Abs|inkl|zzgl|evtl|gem|Str|Okt|Dez
          |Pub|Stat|ch|Cong|Sess|Reg|Ord|Proc|div|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)
    )\Z""",
    regex.VERBOSE,
)
# A number with a full stop is an ordinal in German and its neighbours: "12. Mai", "im 3. Stock".
_ORDINAL = regex.compile(
    r"""(?<=(?<![\w.,])\d\d?\.\s+)
        (?:Januar|Jänner|Februar|März|Mai|Ju[nl]i|Oktober|Okt|Dezember|Dez|Jahrhunderts?
          |(?:April|August|September|November)(?=\ \d{4}))\b
      | (?<=\b(?i:[aiu]m|vom|zu[mr]|beim|de[mnrs]|die|das|ab|bis|jede[mnrs]?
            |(?:sein|ihr|unser)e[mnrs]?)\ \d{1,3}\.\s+)""",
    regex.VERBOSE,
)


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
    if text[match.start() - 1 : match.start()].isdigit() and _ORDINAL.match(text, match.end()):
        return False
    return _ABBREVIATION.match(text, max(0, match.start() - 12), match.start()) is None
