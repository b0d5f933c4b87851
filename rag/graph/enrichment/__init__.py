"""What an LLM or a NER model adds to the graph, in the background."""
