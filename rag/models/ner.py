"""A local model that finds people, organisations and places."""

from functools import cache, partial

from rag.core.graph import ExtractedEntity
from rag.models.model_cache import ModelFiles
from rag.models.torch_runtime import TorchModel

_TYPES = {
    "PER": "person",
    "PERSON": "person",
    "ORG": "organisation",
    "LOC": "location",
    "GPE": "location",
}
_SURE = 0.8


def recognise(model: str, text: str) -> list[ExtractedEntity]:
    """Return the entities that a token-classification model is sure of."""
    with _pipeline(model).turn() as pipeline:
        found = pipeline(text)
    return [
        ExtractedEntity(int(each["start"]), int(each["end"]), _TYPES[each["entity_group"]])
        for each in found
        if each["entity_group"] in _TYPES and each["score"] >= _SURE
    ]


@cache
def _pipeline(model: str) -> TorchModel:
    import transformers

    build = partial(
        transformers.pipeline, "token-classification", aggregation_strategy="first", stride=64
    )
    return TorchModel(ModelFiles(model), "auto", build)
