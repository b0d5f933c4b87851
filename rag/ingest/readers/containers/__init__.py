"""Files that hold other files: mail and archives."""
