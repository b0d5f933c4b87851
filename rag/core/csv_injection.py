"""CSV injection: cells that a spreadsheet would run as formulas. Exports prefix them with '."""

import re

FORMULA = re.compile(r"^(\s*[-=+@]|[\t\r])")
