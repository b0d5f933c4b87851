"""The inspector: why each passage was found, and why another was not."""
