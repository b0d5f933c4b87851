"""A profile: every setting that changes how gathered evidence is ranked."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from rag.core.errors import SettingsError
from rag.core.validation import Section

LANES = ("dense", "bm25", "graph")


class Profile(Section):
    """How to rank. config.toml explains each value under [search]."""

    top_k: int = Field(5, ge=1, le=1000)
    per_document: bool = False
    lane_size: int = Field(50, ge=1, le=5000)
    fusion: Literal["sum", "rrf"] = "sum"
    rrf_k: int = Field(60, ge=0)
    dense_weight: float = Field(0.5, ge=0)
    bm25_weight: float = Field(0.5, ge=0)
    graph_weight: float = Field(0.3, ge=0)
    graph_depth: int = Field(2, ge=0, le=3)
    hops: int = Field(2, ge=1, le=3)
    floor: float = Field(0.0, ge=0, le=1)
    gate: float = Field(0.05, ge=0, le=1)

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each lane that is switched on."""
        weights = zip(LANES, (self.dense_weight, self.bm25_weight, self.graph_weight), strict=True)
        return {lane: weight for lane, weight in weights if weight > 0}

    def only(self, lane: str) -> Self:
        """Return this profile cut down to one lane, with no later stage."""
        return self.replace(**_one_lane(lane))

    @model_validator(mode="after")
    def _has_a_lane(self) -> Self:
        if not self.weights:
            raise ValueError("one of dense_weight, bm25_weight and graph_weight must be above 0")
        return self


def _one_lane(lane: str) -> dict[str, Any]:
    return {"hops": 1} | {f"{name}_weight": float(name == lane) for name in LANES}


# What each built-in profile changes in the default one.
BUILT_IN: dict[str, dict[str, Any]] = {
    "default": {},
    "dense": _one_lane("dense"),
    "bm25": _one_lane("bm25"),
}


def named_profile(name: str, default: Profile) -> Profile:
    """Return a built-in profile, laid over the default one."""
    if name not in BUILT_IN:
        raise SettingsError(f"No profile is named {name}. There are: {', '.join(BUILT_IN)}.")
    return default.replace(**BUILT_IN[name])
