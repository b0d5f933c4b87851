"""Computed answers: figures that are looked up in tables, or worked out from them."""
