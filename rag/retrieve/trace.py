"""The result of a search: every candidate, its score in every lane, and what each stage did."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from rag.core.config.profile import Profile
from rag.core.documents import Passage
from rag.core.filters import Filters
from rag.core.scope import Scope

# The stages whose part of a score has a field of its own in `Candidate`.
SCORE_FIELDS = {"rerank": "rerank_shift", "chains": "lift", "rules": "boost"}
_BANDS = {"very high": 0.85, "high": 0.7, "medium": 0.5, "low": 0.25}  # the least cosine of each


@dataclass(frozen=True, slots=True)
class LaneScore:
    """A passage in one lane.

    `raw` is the lane's own measure: a cosine, a BM25 score or a graph score. `rank` is None where
    the lane did not put the passage forward itself. `share` is what the lane adds to the score.
    """

    raw: float
    rank: int | None
    share: float


@dataclass(frozen=True, slots=True)
class Hop:
    """A step of a chain: `sentence`, in the passage with id `passage`, names `entity`.

    If only a title or heading names it, that stands for the sentence.
    Where the step goes on from there along an edge of the graph, `edge` spells that out.
    `strength` runs from 0 to 1, and `cues` holds what each piece of evidence added to its log-odds.
    """

    passage: int
    document: str
    entity: str
    sentence: str
    edge: str
    strength: float
    cues: dict[str, float]


@dataclass(frozen=True, slots=True)
class Adjustment:
    """What a stage added to a passage's score, and why."""

    stage: str
    amount: float
    reason: str


@dataclass(frozen=True)
class Boost:
    """A rule that a passage met, and what that added to its score."""

    rule: str
    amount: float


@dataclass(frozen=True)
class Detected:
    """An entity in a question: its kind, or "unknown", and an id if one record is surely meant."""

    name: str
    kind: str
    id: str | None

    def __str__(self) -> str:
        known = [] if self.kind == "unknown" else [self.kind]
        if self.id:
            known.append(f"id {self.id}")
        return f"{self.name} ({', '.join(known)})" if known else self.name


@dataclass(frozen=True, slots=True)
class Candidate:
    """A passage that some stage considered.

    The lanes' shares, `rerank_shift`, `lift` and `boost` add up to `score`, and `score_parts`
    lists them by stage. `boost` is the sum of the other stages' `adjustments` and of the `rules`,
    less what would take the score outside 0 to 1. `rerank` is the cross-encoder's
    own score, if it read the passage. `chain` holds the hops that led here and gave the `lift`.
    `graph_path` is the graph lane's way from the question to an entity in the passage.

    Two things change the order but not the score. `redundancy` is the similarity to better passages
    that MMR held against it. `duplicate_of` is the id of a better passage that says the same; that
    one lists this one's document under `also_in`.

    Where searches were merged, `found_by` is the other wording that gave it its best score. Under
    a paired profile, `side` is private or shared, and `rrf` is what the two are ordered by.
    """

    passage: Passage
    rank: int
    score: float
    cosine: float | None = None
    lanes: dict[str, LaneScore] = field(default_factory=dict)
    matched_terms: tuple[str, ...] = ()
    graph_path: tuple[str, ...] = ()
    rerank: float | None = None
    rerank_shift: float = 0.0
    chain: tuple[Hop, ...] = ()
    lift: float = 0.0
    redundancy: float = 0.0
    duplicate_of: int | None = None
    also_in: tuple[str, ...] = ()
    found_by: str = ""
    rules: tuple[Boost, ...] = ()
    boost: float = 0.0
    side: str = ""
    rrf: float = 0.0
    adjustments: tuple[Adjustment, ...] = ()

    @property
    def score_parts(self) -> dict[str, float]:
        """Each lane's share of the score, and then what each later stage added, if anything."""
        added = {stage: getattr(self, name) for stage, name in SCORE_FIELDS.items()}
        added["rules"] = round(self.boost - sum(each.amount for each in self.adjustments), 9)
        added |= {each.stage: each.amount for each in self.adjustments}
        shares = {name: lane.share for name, lane in self.lanes.items()}
        return shares | {stage: amount for stage, amount in added.items() if amount}

    @property
    def path(self) -> tuple[str, ...]:
        """The entities that led here: the chain's if it lifted the passage, else the graph's."""
        return tuple(hop.entity for hop in self.chain) if self.lift else self.graph_path

    @property
    def confidence(self) -> str | None:
        """The band of the raw cosine: very high, high, medium, low or very low."""
        if self.cosine is None:
            return None
        return next((band for band, least in _BANDS.items() if self.cosine >= least), "very low")


@dataclass(frozen=True)
class Rung:
    """A floor of the ladder that was tried, and how many of the dense lane's hits cleared it."""

    floor: float
    passages: int


@dataclass(frozen=True)
class Trace:
    """A search and its reasons.

    `entities` are those that the question names, `ladder` the floors that were tried, and
    `expansion` the words that were added to it. `scope` says which documents it names, if any, and
    `word_weights` how much of the subject each of its words is, by rarity. `feedback_terms` are the
    index terms that similar documents use for the subject, each with its share of the weight.
    `vector_search` is the dense lane's method: "exact", "binary quantization" or "HNSW".
    """

    query: str
    profile: Profile
    filters: Filters
    corpus_version: int
    entities: tuple[str, ...]
    ladder: tuple[Rung, ...]
    expansion: tuple[str, ...]
    candidates: tuple[Candidate, ...]
    timings_ms: dict[str, float]
    warnings: tuple[str, ...]
    cached: bool = False
    detected: tuple[Detected, ...] = ()
    scope: Scope | None = None
    word_weights: dict[str, float] = field(default_factory=dict)
    feedback_terms: dict[str, float] = field(default_factory=dict)
    vector_search: str = ""

    @property
    def subject(self) -> str:
        """What was searched for: the question, less any words that only named its scope."""
        return self.scope.subject if self.scope else self.query

    @classmethod
    def of_nothing(cls, query: str, profile: Profile, filters: Filters) -> "Trace":
        """Stand for the search of a turn that needed none."""
        return cls(query, profile, filters, 0, (), (), (), (), {"total": 0.0}, ())

    @property
    def results(self) -> tuple[Candidate, ...]:
        """The best `top_k` candidates but duplicates; one a document, if the profile says so."""
        kept = {each.passage.id: each for each in self.candidates if each.duplicate_of is None}
        passages = (candidate.passage for candidate in kept.values())
        return tuple(kept[passage.id] for passage in first_results(passages, self.profile))

    @property
    def passages(self) -> list[Passage]:
        """What to answer from: each result's passage, or its parent where it has one."""
        return [result.passage.to_answer_from for result in self.results]


def first_results(passages: Iterable[Passage], profile: Profile) -> Iterator[Passage]:
    """Yield the first `top_k` passages; one a document, if the profile says so."""
    seen: set[int] = set()
    for passage in passages:
        if (key := passage.document_id if profile.per_document else passage.id) not in seen:
            seen.add(key)
            yield passage
            if len(seen) == profile.top_k:
                return


def merge_traces(main: Trace, others: Sequence[Trace]) -> Trace:
    """Join the searches for several wordings of a question, keeping each passage's best score."""
    if not others:
        return main
    best = {each.passage.id: each for each in main.candidates}
    timings = Counter[str](main.timings_ms)
    for other in others:
        timings.update(other.timings_ms)
        for each in other.candidates:
            if each.passage.id not in best or each.score > best[each.passage.id].score:
                best[each.passage.id] = replace(each, found_by=other.query)
    copies = {id_ for id_, each in best.items() if each.duplicate_of is not None}
    for id_ in copies:  # two searches may each take the other's original for the copy
        if best[id_].duplicate_of in copies:
            best[id_] = replace(best[id_], duplicate_of=None)
    ordered = sorted(best.values(), key=lambda c: (c.duplicate_of is not None, -c.rrf, -c.score))
    candidates = tuple(replace(each, rank=rank) for rank, each in enumerate(ordered, start=1))
    return replace(main, candidates=candidates, timings_ms=dict(timings))


def expansion_notes(ladder: Sequence[Rung], expansion: Sequence[str]) -> list[str]:
    """Say in words how a search was widened."""
    floors = ", ".join(f"{rung.passages} at {rung.floor:g}" for rung in ladder)
    notes = [f"Passages that cleared the floor: {floors}."] if ladder else []
    return notes + ([f"Also searched for: {', '.join(expansion)}."] if expansion else [])
