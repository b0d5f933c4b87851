"""Composing a reply: extractive quotes, summaries, or text that the LLM writes."""
