"""The retrievers, called lanes in the settings: dense, BM25 and graph."""
