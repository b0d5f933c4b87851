"""Checking that the sources can answer, and that they support each sentence."""
