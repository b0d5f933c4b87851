"""Building the graph: which candidates are entities, their mentions, and the edges between them."""
