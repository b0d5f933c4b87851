"""Asking every document the same questions."""
