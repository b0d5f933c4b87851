"""Times answers with no LLM. It uses only the released API, so any checkout can run it.

It is called as `python asking.py COMMAND DATABASE PATH [QUESTION]`, and prints a line of JSON.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

from rag import Settings, Workbench

CLIENTS = 16


def main(command: str, database: str, path: str, asked: str = "") -> object:
    """Ingest a folder; or put a JSON file's questions one by one, in a grid, or at once."""
    with Workbench(Settings().replace(llm={"model": ""}), db=database) as workbench:
        if command == "ingest":
            return workbench.ingest(path).ok
        if command == "whole":
            workbench.ingest(path)
            return workbench.stats().chunks, workbench.ask(asked).text

        def seconds(question: dict[str, str]) -> float:
            started = perf_counter()
            workbench.ask(question["question"])
            return perf_counter() - started

        first, *questions = json.loads(Path(path).read_text(encoding="utf-8"))
        seconds(first)  # it loads the models
        if command == "cells":
            started = perf_counter()
            grid = workbench.grids.ask(
                [each["subject"] for each in questions[:: len(questions) // 3]]
            )
            return (perf_counter() - started) / (len(grid.rows) * len(grid.columns))
        if command == "answers":
            return list(map(seconds, questions))
        with ThreadPoolExecutor(CLIENTS) as clients:
            started = perf_counter()
            return len(list(clients.map(seconds, questions))) / (perf_counter() - started)


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
