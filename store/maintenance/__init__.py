"""SQL for backups, exports and integrity checks."""
