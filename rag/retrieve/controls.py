"""Every slider and toggle of a profile: those that the stages declare, and a few of no stage."""

from rag.core.config.profile import Profile
from rag.retrieve.pipeline import STAGES
from rag.retrieve.stages.base import Slider, Toggle

# These act on an answer, and change no plain search's ranking.
ANSWER_SLIDERS = {
    "fixed_reply": Slider(
        "Fixed reply",
        "An FAQ entry's answer is given as it stands when the question is this like its own. "
        "0 is off.",
        "Thresholds",
        step=0.01,
    ),
    "answer_rerank": Slider(
        "Rerank for answers",
        "The search for an answer reranks at least so many passages. 0 is off.",
        "Chains and reranking",
        high=50,
        low=0,
        step=5,
    ),
    "gate": Slider(
        "Gate",
        "The question is refused when the best passages score lower than this as an answer to it. "
        "0 never refuses.",
        "Thresholds",
        step=0.01,
    ),
    "media": Slider(
        "Media",
        "An entry's images and links are attached when it scores this well as an answer.",
        "Thresholds",
    ),
}
CONTROLS: dict[str, Slider | Toggle] = {
    "top_k": Slider("Passages (top-k)", "How many passages an answer may draw on.", "", 1, 20, 1),
    **{setting: control for stage in STAGES for setting, control in stage.controls.items()},
    **ANSWER_SLIDERS,
    "per_document": Toggle(
        "One result a record",
        "Lists each document once, by its best passage.",
        "Catalogue and desk",
    ),
}
SLIDERS = {setting: each for setting, each in CONTROLS.items() if isinstance(each, Slider)}


def why_disabled(setting: str, profile: Profile) -> str:
    """Say why moving a slider would change nothing under a profile; empty if it could."""
    needed = SLIDERS[setting].needs if setting in SLIDERS else ""
    if needed and not getattr(profile, needed):
        return f"No effect while {setting_label(needed)} is 0."
    if setting == "min_results" and not profile.floor_ladder:
        return "No effect without a ladder of floors."
    if setting == "rrf_k" and profile.fusion != "rrf":
        return "No effect unless lanes are fused by rank."
    if [setting] == [f"{lane}_weight" for lane in profile.weights]:
        return "No effect while this is the only lane: only the ratio of weights counts."
    return ""


def setting_label(setting: str) -> str:
    """Name any setting of a profile in words."""
    return (
        CONTROLS[setting].label if setting in CONTROLS else setting.replace("_", " ").capitalize()
    )
