"""A cited report, which can be checked without the app."""
