"""In-memory indexes of one version of the corpus. All can be rebuilt from the tables."""
