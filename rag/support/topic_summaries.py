"""Topic summaries: one entry that cites all the entries on a topic, rewritten when they change."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from rag.answer.generate.excerpts import number_sources, split_excerpts, word_overlap_scores
from rag.answer.generate.llm_writer import LlmWriter
from rag.answer.generate.summaries import title_from_keywords
from rag.answer.result import Answer
from rag.core.config.profile import Profile
from rag.core.documents import FileKey, OnProgress, Passage, Progress
from rag.core.errors import ModelUnavailableError
from rag.core.filters import Filters
from rag.core.records import CATALOGUE, DOCUMENTS, SUMMARIES
from rag.core.review import Topic
from rag.retrieve.index.approval import is_approved
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.stage_log import StageLog
from rag.retrieve.trace import Trace
from rag.text.words import words
from store import documents, files
from store.database import Database

_SAME_TOPIC_COSINE = 0.35  # the mean cosine between the entries of a topic that no field names
_MAX_CLUSTERED_ENTRIES = 5000  # in a collection; the cost grows with the square
_MAX_SUMMARISED_ENTRIES = 15
_MIN_OPENING_WORDS = 8


@dataclass(frozen=True)
class Topics:
    """The topic summaries of every collection of entries: all but documents and catalogues."""

    _database: Database
    _corpus: Callable[[], Corpus]
    _min_entries: int

    def listing(self) -> list[Topic]:
        """List the topic summaries.

        Returns:
            Each summary, with the ids of the entries that it cites.
        """
        corpus = self._corpus()
        firsts = {
            p.document_id: p for p in corpus.passages(np.flatnonzero(corpus.of_kinds([SUMMARIES])))
        }
        with self._database.read() as cursor:
            contents = documents.contents(cursor, list(firsts)) if firsts else []
        return [
            Topic(
                p.title,
                p.collection,
                each.document.text,
                (*p.metadata["cites"],),
                p.metadata.get("model", ""),
            )
            for each in contents
            for p in [firsts[each.id]]
        ]

    def refresh(
        self,
        writer_for_language: Callable[[str], LlmWriter],
        store: Callable[[FileKey, bytes], object],
        on_progress: OnProgress,
    ) -> None:
        """Summarise each topic whose entries have changed, and drop the summaries of no topic."""
        corpus = self._corpus()
        topics = {
            frozenset(p.document_id for p in x): (name, x) for name, x in self._topics(corpus)
        }
        with self._database.write() as cursor:
            known = files.summaries(cursor)
            stored = (id_ for id_, key in files.keys(cursor).items() if key.source == SUMMARIES)
            for file_id in [id_ for id_ in stored if known.get(id_) not in topics]:
                files.remove(cursor, file_id)
        new = [topic for members, topic in topics.items() if members not in known.values()]
        for done, (name, entries) in enumerate(new):
            on_progress(Progress("Summarising topics", done / len(new)))
            text, model = _summary(
                name, entries[:_MAX_SUMMARISED_ENTRIES], writer_for_language(entries[0].language)
            )
            cites = [each.document for each in entries]
            record_id = f"summary-{sha256(repr(sorted(cites)).encode()).hexdigest()[:8]}"
            record = {"_id": record_id, "title": f"Overview: {name}", "text": text}
            content = json.dumps(record | {"metadata": {"cites": cites, "model": model}})
            key = FileKey(entries[0].collection, SUMMARIES, f"{record_id}.jsonl")
            store(key, content.encode())
            with self._database.write() as cursor:
                if file := files.find(cursor, key):
                    files.note_summarised(cursor, file.id, [each.document_id for each in entries])
                files.drop_stale_summaries(cursor)  # an entry may have been deleted meanwhile

    def _topics(self, corpus: Corpus) -> Iterator[tuple[str, list[Passage]]]:
        """Yield each topic's name and its entries' first passages, the most typical first."""
        is_first = np.diff(corpus.documents, prepend=-1) != 0
        rows = np.flatnonzero(is_first & ~corpus.of_kinds([DOCUMENTS, SUMMARIES, *CATALOGUE]))
        entries = dict(zip(rows.tolist(), corpus.passages(rows), strict=True))
        groups: dict[tuple[str, str], list[int]] = {}
        for row, entry in entries.items():
            category = entry.metadata.get("category", "")
            if is_approved(entry.metadata):
                name = str(category[-1] if isinstance(category, list) else category)
                groups.setdefault((entry.collection, name), []).append(row)
        for (_, name), members in groups.items():
            for topic in [members] if name else _clusters(corpus, members[:_MAX_CLUSTERED_ENTRIES]):
                if len(topic) >= self._min_entries:
                    vectors = corpus.vectors[topic]
                    order = np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")
                    own = [entries[topic[at]] for at in order]
                    yield name or title_from_keywords(each.title or each.text for each in own), own


def _clusters(corpus: Corpus, rows: list[int]) -> list[list[int]]:
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(rows) < 2:
        return []
    tree = linkage(corpus.vectors[rows], "average", "cosine")
    clusters: dict[int, list[int]] = {}
    for row, label in zip(rows, fcluster(tree, 1 - _SAME_TOPIC_COSINE, "distance"), strict=True):
        clusters.setdefault(int(label), []).append(row)
    return list(clusters.values())


def _summary(name: str, entries: Sequence[Passage], writer: LlmWriter) -> tuple[str, str]:
    """Keep the LLM's supported sentences, and quote each entry that those do not cite."""
    lines, covered, model = [], set[Passage](), ""
    task = f"Give an overview of “{name}”."
    draft = Answer(task, "", "refused", (), None, (), Trace.of_nothing(task, Profile(), Filters()))
    sources = number_sources(entries, 1)
    with suppress(ModelUnavailableError):
        written = writer.write(draft, sources, word_overlap_scores, StageLog())
        for claim in (each for each in written.claims if each.holds):
            cited = [sources[number - 1].passage for number in claim.sources]
            lines.append(f"- {claim.text} ({', '.join(each.document for each in cited)})")
            covered, model = covered | set(cited), written.model
    lines += [
        f"- {_opening_sentences(each)} ({each.document})" for each in entries if each not in covered
    ]
    return "\n".join(lines), model


def _opening_sentences(entry: Passage) -> str:
    text = ""
    for sentence in split_excerpts(entry):
        if len(words(text)) < _MIN_OPENING_WORDS:
            text += f" {sentence.prose}"
    return f"{entry.title}{'' if entry.title[-1:] in '?？' else ':'}{text}".strip()
