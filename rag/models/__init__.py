"""The embedder, the cross-encoders and the LLM."""
