"""From a question to a Trace: gather once, then rank."""
