"""From lines placed on pages, by a PDF or by OCR, to paragraphs in reading order."""
