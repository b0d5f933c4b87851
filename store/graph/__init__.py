"""SQL for the entity graph."""
