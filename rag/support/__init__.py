"""What the knowledge base asks of a person: gaps, conflicts, topic summaries and handoffs."""
