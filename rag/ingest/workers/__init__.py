"""Where reading and embedding run: in threads, in child processes, or on a Ray cluster."""
