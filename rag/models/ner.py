"""A local model that finds people, organisations and places."""

from functools import cache
from typing import Any

from rag.core.graph import ExtractedEntity
from rag.models.model_cache import load_local_first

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
    return [
        ExtractedEntity(int(each["start"]), int(each["end"]), _TYPES[each["entity_group"]])
        for each in _pipeline(model)(text)
        if each["entity_group"] in _TYPES and each["score"] >= _SURE
    ]


@cache
def _pipeline(model: str) -> Any:
    import transformers

    transformers.utils.logging.disable_progress_bar()

    def load(local: bool) -> Any:
        return transformers.pipeline(
            "token-classification",
            transformers.AutoModelForTokenClassification.from_pretrained(
                model, local_files_only=local
            ),
            tokenizer=transformers.AutoTokenizer.from_pretrained(model, local_files_only=local),
            aggregation_strategy="first",
            stride=64,
        )

    return load_local_first(model, load)
