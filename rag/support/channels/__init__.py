"""Customers on chat platforms: their messages in, and the replies out."""
