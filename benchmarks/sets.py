"""The public retrieval sets, and the harder variants made from them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PASSAGES_PER_FILE = 50


@dataclass(frozen=True)
class Set:
    """A corpus, the questions to ask of it, and the measures to report."""

    name: str
    corpus: str
    measures: tuple[str, ...]
    variant: str = ""  # untitled, headings or paragraphs
    questions: str = ""  # another folder's questions
    model: str = ""


SETS = [
    Set("2wiki", "2wiki", ("recall@5", "recall@2")),
    Set("2wiki-untitled", "2wiki", ("recall@5",), "untitled"),
    Set("2wiki-headings", "2wiki", ("covered@5",), "headings"),
    Set("2wiki-paragraphs", "2wiki", ("covered@5",), "paragraphs"),
    Set("hotpotqa", "hotpotqa", ("recall@5",)),
    Set("musique", "musique", ("recall@5",)),
    Set("scifact", "scifact", ("ndcg@10",)),
    Set("abt-buy", "abt-buy", ("ndcg@10",)),
    Set("stackfaq", "stackfaq", ("ndcg@10",)),
    Set("xquad-en", "xquad-en", ("ndcg@10",)),
    Set("xquad-de", "xquad-de", ("ndcg@10",)),
    Set("xquad-zh", "xquad-zh", ("ndcg@10",)),
    Set("xquad-de-on-en", "xquad-en", ("ndcg@10",), questions="xquad-de", model=MULTILINGUAL),
]

Place = tuple[str, int, int]  # a file's name, and a passage's start and end in it


def records(folder: Path) -> list[dict[str, Any]]:
    """Read a BEIR folder's corpus."""
    with (folder / "corpus.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_records(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    """Write a corpus as JSONL."""
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def write_corpus(chosen: Set, data: Path, folder: Path) -> dict[str, Place]:
    """Write a set's files into a folder. For long files, return where each passage went."""
    rows = records(data / chosen.corpus)
    folder.mkdir(parents=True, exist_ok=True)
    if chosen.variant in ("headings", "paragraphs"):
        return dict(_write_long_files(rows, folder, headings=chosen.variant == "headings"))
    if chosen.variant == "untitled":
        rows = [{**row, "title": ""} for row in rows]
    write_records(folder / "corpus.jsonl", rows)
    return {}


def _write_long_files(
    rows: list[dict[str, Any]], folder: Path, *, headings: bool
) -> Iterator[tuple[str, Place]]:
    for first in range(0, len(rows), PASSAGES_PER_FILE):
        name, text = f"part-{first // PASSAGES_PER_FILE:03d}.md", ""
        for row in rows[first : first + PASSAGES_PER_FILE]:
            text += f"## {row['title']}\n\n" if headings else ""
            yield row["_id"], (name, len(text), len(text) + len(row["text"]))
            text += f"{row['text']}\n\n"
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
