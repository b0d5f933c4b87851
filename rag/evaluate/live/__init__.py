"""Evaluation on live traffic: an A/B test of two profiles."""
