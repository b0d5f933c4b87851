"""The result of a search: every candidate, its score in every lane, and what each stage did."""

from dataclasses import dataclass

from rag.core.documents import Passage
from rag.core.profile import Profile


@dataclass(frozen=True)
class LaneScore:
    """A passage in one lane.

    `raw` is the lane's own measure: a cosine, a BM25 score or a graph score. `rank` is None where
    the lane did not put the passage forward itself. `share` is what the lane adds to the score.
    """

    raw: float
    rank: int | None
    share: float


@dataclass(frozen=True)
class Hop:
    """A step of a chain: `sentence`, in the passage with id `passage`, names `entity`."""

    passage: int
    document: str
    entity: str
    sentence: str


@dataclass(frozen=True)
class Candidate:
    """A passage that some stage considered. The lanes' shares and `lift` add up to `score`.

    `chain` holds the hops that led here from a passage that the lanes found, and `lift` what that
    added. `graph_path` is the graph lane's way from the question to an entity in the passage.
    """

    passage: Passage
    rank: int
    score: float
    lanes: dict[str, LaneScore]
    matched_terms: tuple[str, ...]
    graph_path: tuple[str, ...]
    chain: tuple[Hop, ...]
    lift: float

    @property
    def path(self) -> tuple[str, ...]:
        """The entities that led here: the chain's if it lifted the passage, else the graph's."""
        return tuple(hop.entity for hop in self.chain) if self.lift else self.graph_path


@dataclass(frozen=True)
class Trace:
    """A search and its reasons. `entities` are those that the question names."""

    query: str
    profile: Profile
    entities: tuple[str, ...]
    candidates: tuple[Candidate, ...]
    timings_ms: dict[str, float]
    warnings: tuple[str, ...]

    @property
    def results(self) -> tuple[Candidate, ...]:
        """The best `top_k` candidates; one from each document, if the profile says so."""
        ranked = self.per_document() if self.profile.per_document else self.candidates
        return tuple(ranked[: self.profile.top_k])

    def per_document(self) -> list[Candidate]:
        """Return each document's best candidate, best first."""
        best: dict[int, Candidate] = {}
        for candidate in self.candidates:
            best.setdefault(candidate.passage.document_id, candidate)
        return list(best.values())
