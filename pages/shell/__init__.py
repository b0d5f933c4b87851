"""The router and sign-in: what runs before every page."""
