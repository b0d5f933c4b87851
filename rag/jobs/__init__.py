"""Long work that is stored, so that it can be watched, cancelled, retried and resumed."""
