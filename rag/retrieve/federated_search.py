"""A private collection beside a shared one: each is ranked alone, and the two merge by rank."""

from collections import defaultdict
from dataclasses import replace

from rag.core.config.profile import Profile
from rag.core.filters import Filters
from rag.retrieve.filters import filter_mask
from rag.retrieve.query_context import QueryContext
from rag.retrieve.trace import Candidate, Trace


def reachable_filters(filters: Filters, profile: Profile) -> Filters:
    """Narrow filters that name no collection to the profile's own, in this file."""
    if filters.collection or not profile.private:
        return filters
    shared = [profile.shared] if profile.shared and not profile.shared_file else []
    return filters.replace(collection=[profile.private, *shared])


def private_side(context: QueryContext, profile: Profile) -> QueryContext:
    """Return the context of the private collection; with none named, of all but the shared one."""
    is_split = profile.shared and not profile.shared_file
    if not (profile.private or is_split):
        return context

    def narrowed() -> QueryContext:
        name = profile.private or profile.shared
        mask = filter_mask(Filters(collection=(name,)), context.corpus)
        assert mask is not None
        mask = mask if profile.private else ~mask
        return replace(context, allowed=mask if context.allowed is None else mask & context.allowed)

    return context.memoized(("private", profile.private, is_split and profile.shared), narrowed)


def merge_by_rank(private: Trace, shared: Trace) -> Trace:
    """Order both sides by reciprocal rank. A text that both have counts twice; scores stay."""
    k, fused = private.profile.rrf_k, defaultdict[str, float](float)
    sides = [
        [replace(each, side=side) for each in trace.candidates]
        for side, trace in (("private", private), ("shared", shared))
    ]
    for candidates in sides:
        texts = dict.fromkeys(_text(each) for each in candidates if each.duplicate_of is None)
        for rank, text in enumerate(texts, start=1):
            fused[text] += 1 / (k + rank)
    own = {_text(each): each.passage.id for each in sides[0] if each.duplicate_of is None}
    sides[1] = [replace(c, duplicate_of=own.get(_text(c), c.duplicate_of)) for c in sides[1]]
    ordered = sorted(
        (replace(each, rrf=fused[_text(each)]) for side in sides for each in side),
        key=lambda each: (each.duplicate_of is not None, -each.rrf, -(each.cosine or 0)),
    )
    return replace(
        private,
        candidates=tuple(replace(each, rank=rank) for rank, each in enumerate(ordered, start=1)),
        entities=tuple(dict.fromkeys([*private.entities, *shared.entities])),
        detected=tuple(
            {each.name: each for each in (*shared.detected, *private.detected)}.values()
        ),
        warnings=private.warnings if private.candidates or not shared.candidates else (),
    )


def _text(candidate: Candidate) -> str:
    return candidate.passage.text_in_context
