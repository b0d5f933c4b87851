"""Question sets and retrieval metrics."""
