"""Explaining a ranking: the trace, and why a passage is missing from it."""
