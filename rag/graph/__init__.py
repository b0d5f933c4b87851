"""The entity graph, built from the text alone."""
