"""Tables: their cells, and looking up and working out figures from them."""
