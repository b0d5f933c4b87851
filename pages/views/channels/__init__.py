"""The Channels pane of the Review page: bots, their platforms, and a preview."""
