"""Records of the entity graph. A `key` is a name's normalised spelling."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Literal, NamedTuple

EditKind = Literal["merge", "split", "rename", "retype", "hide", "link", "reject", "distinct"]
Status = Literal["valid", "empty", "truncated", "unparsable", "ungrounded", "failed"]

TYPES = ("person", "organisation", "location", "technology", "concept", "event", "work", "other")
ORIGINS = {"text": "the text", "llm": "the LLM", "field": "a table's field", "person": "a person"}
STATED = ("stated", "topic")  # kinds of name that only a person or an LLM gave
LOCAL = "local"  # the kind of a defined term or a namesake: only its own documents can mention it
TERM = "term"  # the type of a defined term
UNSHOWN = "search"  # the origin of an edge that search follows, and that is never drawn


class WordCase(NamedTuple):
    """How often a word is capitalised or in lower case, not counting the starts of sentences."""

    capitalised: int
    lower: int


class NameSpan(NamedTuple):
    """A stretch of a chunk that may be a name; the whole corpus decides whether it is.

    A name from the title or a heading has no stretch: `start` and `end` are both 0.
    `about` says how surely the chunk is about the name, from 0 to 1.
    `refers_to` is the key of the full name that a short form stands for.
    """

    key: str
    surface: str
    kind: str
    start: int
    end: int
    about: float = 0.0
    refers_to: str | None = None


class NameEvidence(NamedTuple):
    """Corpus statistics on a candidate name, with the case counts of its first and last word."""

    key: str
    surface: str
    kinds: list[str]
    chunks: int
    first: WordCase
    last: WordCase
    refers_to: list[str]


class Name(NamedTuple):
    """An accepted name. `node` is its own key, or another name's where it is an alias."""

    key: str
    node: str
    surface: str
    kind: str

    @property
    def is_phrase(self) -> bool:
        """Whether it is made of ordinary words, with no capitals."""
        return self.kind in ("phrase", "topic")


class Mention(NamedTuple):
    """An occurrence of an entity in a chunk, with a weighted vote on the entity's type.

    An entity none of whose mentions `is_shown`, such as a heading, is searched but not drawn.
    """

    chunk_id: int
    node: str
    start: int
    end: int
    about: float
    type: str = ""
    type_weight: float = 0.0
    is_shown: bool = True


class TextEdge(NamedTuple):
    """Two entities that a sentence joins; `start` and `end` locate it in the chunk."""

    chunk_id: int
    source: str
    target: str
    label: str
    confidence: float
    start: int
    end: int
    origin: str = "text"
    category: str = ""


class StatedEdge(NamedTuple):
    """An edge that an LLM, a record's field or a person stated, between two keys."""

    source: str
    target: str
    label: str
    confidence: float
    is_of_field: bool


@dataclass(frozen=True)
class Edit:
    """A person's correction. `subject` and `object` are keys, each with its name at the time.

    `value` is the type of a retype, the label of a link or a rejection, the document of a split,
    or for a rename the spelling that the text has.
    """

    id: int
    kind: EditKind
    subject: str
    subject_name: str
    object: str
    object_name: str
    value: str
    created_at: datetime

    def __str__(self) -> str:
        one, other, value = self.subject_name, self.object_name, self.value
        return {
            "merge": f"Merged {one} into {other}",
            "split": f"Split {one} in {value} off as {other}"
            if value
            else f"Split {one} from {other}",
            "rename": f"Renamed {one} to {other}",
            "retype": f"Gave {one} the type {value}",
            "hide": f"Hid {one}",
            "link": f"Added: {one} → {value} → {other}",
            "reject": f"Rejected: {one} → {value or 'any link'} → {other}",
            "distinct": f"Kept {one} apart from {other}",
        }[self.kind]


class ExtractedEntity(NamedTuple):
    """An entity that a model found in a chunk."""

    start: int
    end: int
    type: str


class Triple(NamedTuple):
    """An extracted relation. `subject` and `object` index the extracted entities.

    `start` and `end` locate its evidence in the chunk.
    """

    subject: int
    predicate: str
    object: int
    category: str
    confidence: float
    start: int
    end: int


class ExtractionResult(NamedTuple):
    """What one model found in a chunk. `origin` is llm or ner."""

    origin: str
    entities: tuple[ExtractedEntity, ...]
    triples: tuple[Triple, ...] = ()


class Extraction(NamedTuple):
    """A model's cached reply and its outcome. `digest` hashes the text, `recipe` the prompt."""

    digest: str
    model: str
    recipe: str
    status: Status
    reply: str
    is_repaired: bool
    entities: int
    triples: int
    dropped: int
    seconds: float


@dataclass(frozen=True)
class Entity:
    """A node.

    In a subgraph, `distance` counts the edges from the entity that was asked for, `more` its
    neighbours that were left out, and `role` is question or chain where it is highlighted.
    """

    key: str
    name: str
    kind: str
    passages: int
    type: str
    distance: int = 0
    more: int = 0
    role: str = ""


@dataclass(frozen=True)
class Edge:
    """A directed edge between two entities' names, with the sentence that it came from.

    `origin` is text, llm, field or person. Only an LLM's edge has a `category`.
    """

    source: str
    target: str
    label: str
    origin: str
    confidence: float
    evidence: str
    document: str
    page: int | None = None
    category: str = ""
    is_highlighted: bool = False

    def __str__(self) -> str:
        return f"{self.source} → {self.label} → {self.target}"

    @property
    def provenance(self) -> str:
        """A sentence on where the edge came from, with its confidence."""
        place = ""
        if self.document:
            place = f", reading {self.document}" if self.origin == "llm" else f" of {self.document}"
        if self.page:
            place += f", page {self.page}"
        category = f" Category {self.category}." if self.category else ""
        return f"From {ORIGINS[self.origin]}{place}. Confidence {self.confidence:g}.{category}"


@dataclass(frozen=True)
class Subgraph:
    """Some entities and the edges among them. `left_out` counts entities beyond the limit."""

    nodes: tuple[Entity, ...]
    edges: tuple[Edge, ...]
    left_out: int = 0

    @property
    def steps(self) -> tuple[Edge, ...]:
        """For a path, the most confident edge between each entity and the next."""
        pairs = (set(pair) for pair in pairwise(node.name for node in self.nodes))
        return tuple(next(e for e in self.edges if {e.source, e.target} == pair) for pair in pairs)
