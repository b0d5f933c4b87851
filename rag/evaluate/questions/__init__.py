"""Labelled questions: their records, files and saved sets, and where new ones come from."""
