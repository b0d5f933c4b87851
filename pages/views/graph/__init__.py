"""The parts of the Graph Explorer."""
