"""All SQL. The store keeps rows; the layers above compute what goes in them."""
