"""A profile: every setting that changes how gathered evidence is ranked."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from rag.core.config.business_rules import SHOP_RULES, parse_rule
from rag.core.config.validation import Listed, SettingsSection

LANES = ("dense", "bm25", "graph")

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Off:
    """Marks a setting's value that switches its stage off, as the baseline profiles do."""

    value: Any


class Profile(SettingsSection):
    """How to rank. config.toml explains each value under [search]."""

    top_k: int = Field(5, ge=1, le=1000)
    per_document: bool = False
    lane_size: int = Field(50, ge=1, le=5000)
    fusion: Literal["sum", "rrf"] = "sum"
    rrf_k: int = Field(60, ge=0)
    dense_weight: float = Field(0.3, ge=0)
    bm25_weight: float = Field(0.4, ge=0)
    graph_weight: float = Field(0.3, ge=0)
    coverage: Annotated[Share, Off(0)] = 0.6
    graph_depth: int = Field(2, ge=0, le=3)
    scope: Annotated[Share, Off(0)] = 0.7
    feedback: Annotated[Share, Off(0)] = 0.5
    tables: Annotated[Share, Off(0)] = 0.8
    faq_weights: Annotated[bool, Off(False)] = True
    hops: Annotated[int, Off(1)] = Field(3, ge=1, le=4)
    rerank: Annotated[int, Off(0)] = Field(0, ge=0, le=200)
    rerank_weight: Share = 0.5
    answer_rerank: Annotated[int, Off(0)] = Field(10, ge=0, le=200)
    duplicates: Annotated[Share, Off(0)] = 0.9
    mmr: Annotated[Share, Off(1)] = 1.0
    floor: Share = 0.0
    floor_ladder: tuple[Share, ...] = ()
    min_results: int = Field(3, ge=1, le=1000)
    cut: Annotated[bool, Off(False)] = False
    fuzzy: Annotated[bool, Off(False)] = False
    expand: Annotated[bool, Off(False)] = False
    rules: Annotated[Listed, Off(())] = ()
    overview: Literal["auto", "always", "never"] = "auto"
    private: str = ""
    shared: str = ""
    shared_file: str = ""
    strict: bool = False
    fixed_reply: Share = 0.9
    gate: Share = 0.05
    media: Share = 0.5

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each lane that is switched on."""
        weights = zip(LANES, (self.dense_weight, self.bm25_weight, self.graph_weight), strict=True)
        return {lane: weight for lane, weight in weights if weight > 0}

    @property
    def is_paired(self) -> bool:
        """Whether a shared collection is searched beside the private one."""
        return bool(self.shared or self.shared_file)

    def for_answers(self) -> Self:
        """Return the profile that an answer's search runs under: it can afford to rerank."""
        return self.model_copy(update={"rerank": max(self.rerank, self.answer_rerank)})

    def only(self, lane: str) -> Self:
        """Return this profile cut down to one lane, with no later stage."""
        return self.replace(**_baseline(**{lane: 1.0}))

    def changes_from(self, other: "Profile") -> dict[str, tuple[Any, Any]]:
        """Return each setting that differs, with the other profile's value and then this one's."""
        pairs = {name: (getattr(other, name), value) for name, value in self}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}

    def to_toml(self) -> str:
        """Write the profile as the [search] section of a config.toml."""
        values = self.model_dump(mode="json").items()
        return "[search]\n" + "".join(
            f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in values
        )

    @field_validator("floor_ladder", mode="before")
    @classmethod
    def _from_a_variable(cls, ladder: Any) -> Any:
        return ladder.strip("[]()").replace(",", " ").split() if isinstance(ladder, str) else ladder

    @field_validator("floor_ladder")
    @classmethod
    def _descends(cls, ladder: tuple[float, ...]) -> tuple[float, ...]:
        if list(ladder) != sorted(set(ladder), reverse=True):
            raise ValueError("each floor should be lower than the one before")
        return ladder

    @field_validator("rules")
    @classmethod
    def _parse(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(parse_rule(each)) for each in rules)

    @model_validator(mode="after")
    def _has_a_lane(self) -> Self:
        if not self.weights:
            raise ValueError("one of dense_weight, bm25_weight and graph_weight must be above 0")
        return self


OFF = {
    name: mark.value
    for name, field in Profile.model_fields.items()
    for mark in field.metadata
    if isinstance(mark, Off)
}


def _baseline(**weights: float) -> dict[str, Any]:
    """Some lanes, summed, and no other stage."""
    return OFF | {"fusion": "sum"} | {f"{name}_weight": weights.get(name, 0) for name in LANES}


def _catalogue(*ladder: float, min_results: int = 5, top_k: int = 10) -> dict[str, Any]:
    """One result a record, with no chains. Two sizes of a product are not duplicates."""
    plain = {"top_k": top_k, "per_document": True, "hops": 1, "duplicates": 0, "answer_rerank": 0}
    return plain | {"floor_ladder": ladder, "min_results": min_results, "cut": bool(ladder)}


# What each built-in profile changes in the default one.
BUILT_IN: dict[str, dict[str, Any]] = {
    "default": {},
    "classic": {
        "lane_size": 50,
        "fusion": "rrf",
        "rrf_k": 60,
        "dense_weight": 0.5,
        "bm25_weight": 0.3,
        "graph_weight": 0.2,
        "coverage": 0,
        "rerank": 20,
        "mmr": 0.7,
        "top_k": 5,
    },
    "hybrid": _baseline(dense=0.7, bm25=0.3),
    "dense": _baseline(dense=1),
    "bm25": _baseline(bm25=1),
    "catalogue": _catalogue(top_k=20),
    "shop": _catalogue(top_k=20) | {"fuzzy": True, "rules": SHOP_RULES},
    "entity-lookup": _catalogue(0.7, 0.5, min_results=1, top_k=3),
    "general": _catalogue(0.5, 0.25),
    "context": _catalogue(0.5, 0.25, 0.0, min_results=10, top_k=20),
    "multilingual": _catalogue(0.25, 0.1),
    "typo-tolerant": _catalogue(0.5, 0.25) | {"fuzzy": True},
}
