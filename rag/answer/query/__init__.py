"""Query understanding: rewriting, coreference, and which document or section is meant."""
