"""The public retrieval sets, and the harder variants made from them."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rag.core.config.settings import DEFAULT_EMBEDDER, Settings
from rag.evaluate.metrics import measure
from rag.evaluate.questions.files import read_set
from rag.evaluate.questions.records import Question
from rag.retrieve.trace import Trace
from rag.workbench import Workbench

DATA = Path(__file__).parents[2] / "shared" / "data" / "retrieval"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PASSAGES_PER_FILE = 50


@dataclass(frozen=True)
class Set:
    """A corpus, the questions to ask of it, and the measures to report."""

    name: str
    corpus: str
    measures: tuple[str, ...]
    variant: str = ""  # untitled, halved, headings or paragraphs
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


@dataclass(frozen=True)
class Ingested:
    """A set, open for searching."""

    workbench: Workbench
    questions: list[Question]
    places: dict[str, Place]

    def measure(self, trace: Trace, question: Question) -> dict[str, float]:
        """Score a search. In long files, a passage is found if half of it is in the results."""
        if not self.places:
            documents = dict.fromkeys(each.passage.document for each in trace.candidates)
            return measure(list(documents), {x.document: x.grade for x in question.evidence})
        covered = []
        for file, start, end in (self.places[label.document] for label in question.evidence):
            chunks = (passage for passage in trace.passages if passage.document == file)
            inside = {at for c in chunks for at in range(max(start, c.start), min(end, c.end))}
            covered.append(len(inside) >= (end - start) / 2)
        return {"covered@5": sum(covered) / len(covered)}


@contextmanager
def ingested(
    chosen: Set, data: Path, work: Path, *, quantised: bool = True, **vectors: str | int
) -> Iterator[Ingested]:
    """Ingest a set, unless the work folder has it. `vectors` override the `[vectors]` settings."""
    embedding = {"model": chosen.model or DEFAULT_EMBEDDER, "quantised": quantised}
    settings = Settings().replace(embedding=embedding, vectors=vectors)
    places = write_corpus(chosen, data, work / chosen.name)
    with Workbench(settings, db=work / f"{chosen.name}.duckdb") as workbench:
        report = workbench.ingest(work / chosen.name)
        if not report.ok:
            raise RuntimeError(f"{chosen.name} did not go in whole: {report.files}")
        questions = read_set(data / (chosen.questions or chosen.corpus)).questions
        yield Ingested(workbench, [each for each in questions if each.evidence], places)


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
    write_records(folder / "corpus.jsonl", rows[::2] if chosen.variant == "halved" else rows)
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
