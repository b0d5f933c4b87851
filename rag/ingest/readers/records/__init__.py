"""Reading the rows of sheets and JSON files as records, such as products and FAQ entries."""
