"""The images and links of the entries behind an answer."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from rag.answer.result import Answer, Media, Source
from rag.core.errors import ModelUnavailableError
from rag.models.cross_encoder import CrossEncoder

_KINDS: tuple[Literal["image", "url"], ...] = ("image", "url")


def with_media(answer: Answer, cross_encoder: CrossEncoder) -> Answer:
    """Attach the images and links of each cited entry that scores high enough for the question.

    An entry's `threshold` field overrides the profile's. A fixed reply's entry always passes.
    """
    with_addresses = [
        s for s in answer.sources if s.cited and not s.passage.metadata.keys().isdisjoint(_KINDS)
    ]
    if answer.similarity is not None:
        passed = [(source, answer.similarity) for source in with_addresses]
    else:
        try:
            texts = [source.passage.text_in_context for source in with_addresses]
            scores = cross_encoder.score(answer.question, texts).tolist()
        except ModelUnavailableError as error:
            return answer.with_notes(f"No image or link was attached. {error}")
        threshold = answer.trace.profile.media
        passed = [
            (s, x)
            for s, x in zip(with_addresses, scores, strict=True)
            if x >= _threshold_for(s, threshold)
        ]
    found = {m.address: m for source, score in reversed(passed) for m in _media_of(source, score)}
    return replace(answer, media=tuple(sorted(found.values(), key=lambda each: each.source)))


def _threshold_for(source: Source, default: float) -> float:
    own = source.passage.metadata.get("threshold")
    return own if isinstance(own, int | float) and 0 <= own <= 1 else default


def _media_of(source: Source, score: float) -> Iterator[Media]:
    for kind in _KINDS:
        addresses = source.passage.metadata.get(kind, [])
        for address in addresses if isinstance(addresses, list) else [addresses]:
            yield Media(kind, str(address), source.number, score)
