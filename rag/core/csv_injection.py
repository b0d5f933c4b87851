"""What a spreadsheet would run. In every CSV that is exported, a quote goes before it."""

import re

FORMULA = re.compile(r"^(\s*[-=+@]|[\t\r])")
