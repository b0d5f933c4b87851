"""Cards: each document's title, type, parties and period, read with no LLM."""
