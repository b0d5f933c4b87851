"""What searches and evaluations take and give. Scripts depend on these keys."""

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self, cast

from pydantic import BaseModel, ConfigDict, Field

from rag.core.config.profile import Profile, Share
from rag.core.documents import Passage
from rag.core.filters import FilterOptions, Filters
from rag.core.scope import Scope
from rag.retrieve.trace import Adjustment, Boost, Candidate, Detected, Hop, LaneScore, Rung

if TYPE_CHECKING:
    from rag.evaluate.comparison import Comparison

Id = Annotated[int, Field(ge=0, lt=2**63)]
MEDIA_TYPES = {
    "graphml": "application/graphml+xml",
    "html": "text/html",
    "json": "application/json",
    "md": "text/markdown",
    "pdf": "application/pdf",
}


class Request(BaseModel):
    """A request. An unknown key is an error, so that a typo is never ignored. Bytes are base64."""

    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")


class Scoped(Request, Filters):
    """A filtered request, ranked under a profile. `strict` makes a failed stage an error."""

    profile: str | None = None
    strict: bool = False

    def filters(self) -> FilterOptions:
        """Return the filters alone, as keyword arguments."""
        return cast(FilterOptions, self.model_dump(include=set(Filters.model_fields)))


class SearchRequest(Scoped):
    """Find passages. With `per_document`, a document is listed once, by its best passage.

    The search of a shop's `visitor`, given by any id, is recorded. Unless it names a profile, it
    takes part in the experiment that is running.
    """

    query: str
    top_k: int | None = Field(None, ge=1, le=1000)
    per_document: bool = False
    visitor: str = Field("", max_length=200, coerce_numbers_to_str=True)


class EvaluateRequest(Scoped):
    """Score a saved question set, a BEIR folder, or a JSONL or CSV file.

    `minimums` are gates to pass. With `against`, that profile is run too and compared in `metric`.
    """

    questions: str
    minimums: dict[str, Share] = {}
    against: str | None = None
    metric: str = "ndcg@10"


class TuneRequest(Scoped):
    """Tune a profile, and perhaps `save` the result under a name."""

    questions: str
    metric: str = "ndcg@10"
    trials: int = Field(200, ge=1)
    seed: int = 0
    save: str | None = None


class ProfileRequest(Request):
    """Name a profile."""

    name: str


class SaveProfileRequest(ProfileRequest):
    """Save the profile `base`, with some `settings` changed, under a name."""

    base: str = "default"
    settings: dict[str, Any] = {}
    replace: bool = False


class Located(BaseModel):
    """A passage and where it stands. `start` and `end` are offsets into the document's text."""

    document: str
    text: str
    title: str
    collection: str
    kind: str
    record_id: str | None
    language: str
    metadata: dict[str, Any]
    store: str
    location: str
    headings: tuple[str, ...]
    page: int | None
    start: int
    end: int

    @classmethod
    def at(cls, passage: Passage, **more: object) -> Self:
        """Build from a passage and the subclass's own fields."""
        return cls(**{name: getattr(passage, name) for name in Located.model_fields}, **more)


class Result(Located):
    """A search result. `path` names the entities that led to it, by a chain or the graph lane."""

    score: float
    cosine: float | None
    confidence: str | None
    lanes: dict[str, LaneScore]
    rerank: float | None
    rerank_shift: float
    lift: float
    boost: float
    rules: tuple[Boost, ...]
    side: str
    rrf: float
    path: tuple[str, ...]
    chain: tuple[Hop, ...]
    matched_terms: tuple[str, ...]
    redundancy: float
    also_in: tuple[str, ...]
    adjustments: tuple[Adjustment, ...] = ()
    score_parts: dict[str, float] = {}

    @classmethod
    def of(cls, candidate: Candidate) -> Self:
        """Describe a candidate."""
        own = cls.model_fields.keys() - Located.model_fields.keys()
        return cls.at(candidate.passage, **{name: getattr(candidate, name) for name in own})


class ScopeReply(BaseModel):
    """The documents that a question was taken to mean, each with its weight, and its subject.

    In a firm scope only they were searched; otherwise they were preferred.
    """

    subject: str
    is_firm: bool
    documents: dict[str, float]
    in_words: str

    @classmethod
    def of(cls, scope: Scope | None) -> Self | None:
        """Describe a scope, if it has any documents."""
        if not (scope and scope.documents):
            return None
        weights = {each.passage.document: each.weight for each in scope.documents}
        return cls(
            subject=scope.subject, is_firm=scope.is_firm, documents=weights, in_words=scope.in_words
        )


class SearchReply(BaseModel):
    """The best passages, the entities that the query names, and how the search was widened.

    A visitor's has a `search_id` for clicks, and names any experiment's profile as its `variant`.
    """

    results: list[Result]
    entities: tuple[str, ...]
    detected: tuple[Detected, ...]
    ladder: tuple[Rung, ...]
    expansion: tuple[str, ...]
    cached: bool
    timings_ms: dict[str, float]
    warnings: tuple[str, ...]
    scope: ScopeReply | None = None
    vector_search: str = ""
    search_id: str | None = None
    variant: str | None = None


class Compared(BaseModel):
    """A metric's mean `before` and `after`, and a paired 95% interval for the difference."""

    metric: str
    questions: int
    before: float
    after: float
    low: float
    high: float
    within_noise: bool
    wins: list[str]
    losses: list[str]

    @classmethod
    def of(cls, comparison: "Comparison") -> Self:
        """Describe a comparison. Wins and losses are the ids of questions."""
        return cls(
            **{name: getattr(comparison, name) for name in ("metric", "questions", "low", "high")},
            before=comparison.a,
            after=comparison.b,
            within_noise=comparison.is_within_noise,
            wins=[each.question.id for each in comparison.wins],
            losses=[each.question.id for each in comparison.losses],
        )


class EvaluateReply(BaseModel):
    """Mean metrics over `questions` labelled questions, overall and for each lane alone."""

    run: int
    questions: int
    metrics: dict[str, float]
    lanes: dict[str, dict[str, float]]
    latency_ms: dict[str, dict[str, float]]
    failed: list[str]
    comparison: Compared | None
    verdict: str
    warnings: tuple[str, ...]


class TuneReply(BaseModel):
    """The tuned profile, its `changes` as old and new values, and its gain on unseen questions."""

    profile: Profile
    changes: dict[str, tuple[Any, Any]]
    tuned_on: Compared
    held_out: Compared
    verdict: str
    trials: int
    seconds: float
    saved: str | None
    warnings: tuple[str, ...]


class ProfilesReply(BaseModel):
    """Profiles by name."""

    profiles: dict[str, Profile]


class FileReply(NamedTuple):
    """A file, which the API sends as it is. Its `format` is one of `MEDIA_TYPES`."""

    content: bytes
    format: str
