"""Records, errors and settings: what every other layer shares."""
