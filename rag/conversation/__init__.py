"""Turns of a conversation, answered and recorded."""
