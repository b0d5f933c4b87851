"""The panes of the Review page."""
