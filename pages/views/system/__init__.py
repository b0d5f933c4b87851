"""The panes of the System page."""
