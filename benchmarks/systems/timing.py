"""The clock that every system is timed by. It needs only the standard library.

A system is called as `python -m MODULE COMMAND FOLDER [QUESTION]`, and prints a line of JSON.
The folder holds corpus.jsonl and questions.json, and the system adds its index.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Search = Callable[[str], list[str]]  # from a question to the ids of the best passages

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOP_K = 5
WARM_UP = [f"Which {topic} came first in London?" for topic in ("study", "film", "drug", "king")]


def passages(folder: Path) -> dict[str, str]:
    """Return each passage's title and text, by its id."""
    with (folder / "corpus.jsonl").open(encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    return {row["_id"]: f"{row['title']}\n{row['text']}".strip() for row in rows}


def questions(folder: Path) -> list[str]:
    """Return the questions to time, no two of which are the same."""
    return list(json.loads((folder / "questions.json").read_text(encoding="utf-8")))


def timed(work: Callable[[Item], Any], items: Iterable[Item]) -> dict[str, list[Any]]:
    """Call a function on each item, and return the seconds and the result of each call."""
    seconds, results = [], []
    for item in items:
        started = time.perf_counter()
        results.append(work(item))
        seconds.append(time.perf_counter() - started)
    return {"seconds": seconds, "results": results}


def run(
    load_indexer: Callable[[], Callable[[Path], None]],
    open_searcher: Callable[[Path], Search],
    **others: Callable[[Path], object],
) -> None:
    """Run the command in `sys.argv`.

    `load_indexer` loads the model and returns a function that builds and saves the index.
    `open_searcher` opens a saved index. `others` are further commands, by name.
    """
    command, folder = sys.argv[1], Path(sys.argv[2])
    if command == "ingest":
        reply: object = timed(load_indexer(), [folder])
    elif command == "first":
        reply = open_searcher(folder)(sys.argv[3])
    elif command == "search":
        search = open_searcher(folder)
        timed(search, WARM_UP)
        reply = timed(search, questions(folder))
    else:
        reply = others[command](folder)
    print(json.dumps(reply), flush=True)
