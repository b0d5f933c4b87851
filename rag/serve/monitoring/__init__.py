"""What an operator sees: requests, logs, metrics, spans and the state of each part."""
