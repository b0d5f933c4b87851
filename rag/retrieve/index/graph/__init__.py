"""The graph as search reads it: names, mentions and edges, by number."""
