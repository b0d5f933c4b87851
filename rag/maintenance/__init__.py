"""Looking after the file as a whole: checks, backups, exports and purges."""
