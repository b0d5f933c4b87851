"""The embedder, the cross-encoder and Ollama."""
