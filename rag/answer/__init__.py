"""From a Trace to a cited answer, or a refusal."""
