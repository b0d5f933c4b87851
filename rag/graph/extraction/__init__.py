"""Entity extraction: the candidate names in one document, found without an LLM."""
