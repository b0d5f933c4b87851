"""Which candidates are names. The answer depends on the corpus, never on its order of arrival."""

from rag.core.graph import Name, NameEvidence


def accept(evidence: NameEvidence) -> Name | None:
    """Return the name that the corpus's evidence supports, if any."""
    kinds, case = set(evidence.kinds), evidence.case
    if " " in evidence.key:
        is_name = bool(kinds & {"name", "title"}) or (
            "opening" in kinds and case.capitalised >= case.lower
        )
    else:
        is_name = kinds != {"heading"} and (
            case.capitalised > case.lower or ("title" in kinds and not case.lower)
        )
    return Name(evidence.key, evidence.key, evidence.surface, "name") if is_name else None
