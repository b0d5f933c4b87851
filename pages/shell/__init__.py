"""The router and the widgets that pages share."""
