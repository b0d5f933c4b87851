"""Following a recipe of docs/development.md in a copy of the source."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
_STEP = re.compile(r"`([\w/]+\.\w+)`(?:(?!\n\n).)*\n\n```(python|diff)\n(.*?)```", re.DOTALL)


def follow_recipe(title, folder):
    """Each code block is a new file or a diff, for the first file that its paragraph names."""
    for name in ("rag", "store", "pages", "data/demo"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "config.toml", folder)
    text = (ROOT / "docs/development.md").read_text(encoding="utf-8")
    steps = _STEP.findall(text.split(f"## {title}\n")[1].split("\n## ")[0])
    assert steps
    for name, kind, code in steps:
        path = folder / name
        if kind == "diff":
            lines = code.splitlines(keepends=True)
            before = "".join(line[1:] or "\n" for line in lines if line[0] != "+")
            after = "".join(line[1:] or "\n" for line in lines if line[0] != "-")
            source = path.read_text(encoding="utf-8")
            assert source.count(before) == 1, f"{name} should have this once:\n{before}"
            code = source.replace(before, after)
        path.write_text(code, encoding="utf-8")


def run_in(folder, script):
    """Run a script against the copy, and fail with its traceback if it fails."""
    (folder / "script.py").write_text(script, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "script.py"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
