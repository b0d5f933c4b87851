"""Scope: splitting a question into which documents it means, and what it asks of them."""
