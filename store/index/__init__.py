"""SQL behind the search indexes."""
