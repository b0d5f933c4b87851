"""Each page's panes, a folder a page."""
