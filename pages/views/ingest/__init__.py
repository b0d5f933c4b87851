"""The parts of the Ingest page."""
