"""Telling an approved FAQ entry from a draft."""

from collections.abc import Mapping
from typing import Any

import regex

from rag.text.typed_values import field_name, truth_of

APPROVAL_FIELDS = frozenset({"approved", "status"})

_UNAPPROVED = regex.compile(
    r"draft|pending|review(?!ed)|reject|archived|retired|disabled|deprecated|outdated|obsolete"
    r"|inactive|unapproved|unpublished|awaiting|entwurf|^(?:not|to_be|needs)_"
)


def is_approved(fields: Mapping[str, Any]) -> bool:
    """Tell whether an entry is approved: it is, unless its `approved` or `status` field says no."""
    approved = fields.get("approved", True)
    is_ticked = truth_of(approved) or str(approved).casefold() in ("1", "approved", "ok", "✓", "✔")
    return is_ticked and not _UNAPPROVED.search(field_name(fields.get("status", "")))
