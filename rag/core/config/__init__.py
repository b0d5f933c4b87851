"""Settings: their sections, their validation, and where they are read from."""
