"""The panes of the Compare page."""
