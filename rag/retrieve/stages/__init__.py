"""The ranking stages, one a file. `rag.retrieve.pipeline` runs them in order."""
