"""Who may come in, and to what: keys, people, their grants and their sessions."""
