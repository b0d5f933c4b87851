"""Normalising, words, index terms, sentences and language."""
