"""Records of the entity graph. A `key` is a name's normalised spelling."""

from dataclasses import dataclass
from typing import NamedTuple


class WordCase(NamedTuple):
    """How often a word is capitalised or not, where the writer had the choice."""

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
    """What the whole corpus says of one candidate. `first` and `last` are of its words."""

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


class Mention(NamedTuple):
    """An entity in a chunk."""

    chunk_id: int
    node: str
    start: int
    end: int
    about: float


class TextEdge(NamedTuple):
    """Two entities that a sentence joins; `start` and `end` locate it in the chunk."""

    chunk_id: int
    source: str
    target: str
    label: str
    confidence: float
    start: int
    end: int


class StatedEdge(NamedTuple):
    """An edge that an LLM, a record's field or a person stated, between two keys."""

    source: str
    target: str
    label: str
    confidence: float


@dataclass(frozen=True)
class Entity:
    """A node. `distance` counts the edges from the entity that was asked for."""

    key: str
    name: str
    kind: str
    passages: int
    distance: int = 0


@dataclass(frozen=True)
class Edge:
    """A directed edge between two entities' names, with the sentence that it came from."""

    source: str
    target: str
    label: str
    origin: str
    confidence: float
    evidence: str
    document: str


@dataclass(frozen=True)
class Subgraph:
    """Some entities and the edges among them. `left_out` counts entities beyond the limit."""

    nodes: tuple[Entity, ...]
    edges: tuple[Edge, ...]
    left_out: int = 0
