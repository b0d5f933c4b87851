"""Passages that contradict each other: detecting them, ruling on them, and applying the rulings."""
