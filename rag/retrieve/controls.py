"""The settings of a profile that run along a scale: what sliders, remedies and the tuner turn."""

from typing import Any, NamedTuple

from rag.core.config.profile import Profile


class Slider(NamedTuple):
    """A setting, its usual range, and the setting that must be above 0 for it to matter."""

    label: str
    low: Any
    high: Any
    step: Any
    help: str
    needs: str = ""

    @property
    def values(self) -> list[Any]:
        """Every step of the range."""
        steps = round((self.high - self.low) / self.step)
        return [round(self.low + number * self.step, 6) for number in range(steps + 1)]


_SHARE = (0.0, 1.0, 0.05)
OF_ANSWERS = ("fixed_reply", "gate", "media")  # they change no ranking

SLIDERS = {
    "top_k": Slider("Passages (top-k)", 1, 20, 1, "How many passages an answer may draw on."),
    "dense_weight": Slider("Dense weight", *_SHARE, "Likeness of meaning."),
    "bm25_weight": Slider("BM25 weight", *_SHARE, "Shared words."),
    "graph_weight": Slider("Graph weight", *_SHARE, "Entities that the question names."),
    "coverage": Slider(
        "Coverage",
        *_SHARE,
        "How much the BM25 lane cares that a passage has all of the question's words.",
        "bm25_weight",
    ),
    "graph_depth": Slider(
        "Graph depth", 0, 3, 1, "Edges walked from the question's entities.", "graph_weight"
    ),
    "hops": Slider("Hops", 1, 4, 1, "The most passages in a chain. 1 switches chains off."),
    "lane_size": Slider("Lane size", 10, 200, 10, "How many passages each lane puts forward."),
    "rrf_k": Slider("RRF k", 0, 100, 5, "The higher, the less a first place stands out."),
    "rerank": Slider("Rerank", 0, 50, 5, "How many passages the cross-encoder reads. It is slow."),
    "rerank_weight": Slider("Reranker weight", *_SHARE, "Its part in their scores.", "rerank"),
    "mmr": Slider("MMR", *_SHARE, "Lower values trade relevance for variety. 1 is off."),
    "duplicates": Slider(
        "Duplicates", *_SHARE, "Leave out a passage that shares this much with a better. 0 is off."
    ),
    "floor": Slider(
        "Floor",
        0.0,
        1.0,
        0.01,
        "A passage with a lower cosine gets nothing from the dense lane. Other lanes can still "
        "find it. 0 is off.",
        "dense_weight",
    ),
    "min_results": Slider(
        "Fewest results", 1, 20, 1, "The ladder goes down a floor while fewer than this clear it."
    ),
    "fixed_reply": Slider(
        "Fixed reply",
        0.0,
        1.0,
        0.01,
        "An FAQ entry's answer is given as it stands when the question is this like its own. "
        "0 is off.",
    ),
    "media": Slider(
        "Media",
        *_SHARE,
        "An entry's images and links are attached when it scores this well as an answer.",
    ),
    "gate": Slider(
        "Gate",
        0.0,
        1.0,
        0.01,
        "The question is refused when the best passages score lower than this as an answer to it. "
        "0 never refuses.",
    ),
}


def why_disabled(setting: str, profile: Profile) -> str:
    """Say why turning a knob would change nothing under a profile; empty if it could."""
    if (needed := SLIDERS[setting].needs) and not getattr(profile, needed):
        return f"No effect while {SLIDERS[needed].label} is 0."
    if setting == "min_results" and not profile.floor_ladder:
        return "No effect without a ladder of floors."
    if setting == "rrf_k" and profile.fusion != "rrf":
        return "No effect unless lanes are fused by rank."
    if [setting] == [f"{lane}_weight" for lane in profile.weights]:
        return "No effect while this is the only lane: only the ratio of weights counts."
    return ""


def setting_label(setting: str) -> str:
    """Name any setting of a profile in words."""
    return SLIDERS[setting].label if setting in SLIDERS else setting.replace("_", " ").capitalize()
