"""Telling an approved FAQ entry from a draft."""

from collections.abc import Mapping
from typing import Any

import regex

from rag.text.typed_values import field_name, truth_of

APPROVAL_FIELDS = frozenset({"approved", "published", "draft", "is_draft", "status", "state"})

_UNAPPROVED = regex.compile(
    r"draft|pending|review(?!ed)|reject|archived|retired|disabled|deprecated|outdated|obsolete"
    r"|inactive|unapproved|unpublished|awaiting|entwurf|in_progress"
    r"|^(?:not|to_be|needs)_|^(?:wip|to_?do)$"
)


def is_approved(fields: Mapping[str, Any]) -> bool:
    """Tell whether an entry is approved: it is, unless one of those fields says no."""
    approved = fields.get("approved", True)
    is_ticked = truth_of(approved) or str(approved).casefold() in ("1", "approved", "ok", "✓", "✔")
    is_draft = any(truth_of(fields.get(name)) for name in ("draft", "is_draft"))
    states = (field_name(fields.get(name, "")) for name in ("status", "state"))
    is_withheld = is_draft or truth_of(fields.get("published")) is False
    return is_ticked and not (is_withheld or any(map(_UNAPPROVED.search, states)))
