"""Ranking with the reasons: turning what the stages did to rows into a trace."""

from functools import cache

import numpy as np

from rag.core.documents import Passage
from rag.core.profile import Profile
from rag.retrieve import fusion, pairing
from rag.retrieve.chains import onward
from rag.retrieve.detecting import detected
from rag.retrieve.links import WEIGHTS
from rag.retrieve.ranking import Ranking, rank_rows
from rag.retrieve.stages import Stages
from rag.retrieve.trace import Candidate, Hop, LaneScore, Trace
from rag.retrieve.view import View
from rag.text.sentences import sentences


def rank(view: View, profile: Profile, stages: Stages | None = None) -> Trace:
    """Rank a view, and explain every candidate."""
    stages = stages or Stages(dict(view.timings_ms), profile.strict)
    shared = None
    if profile.is_paired:
        with stages.optional("shared", "The shared collection"):
            alone = profile.model_copy(update={"private": "", "shared": "", "shared_file": ""})
            shared = rank(view.services.gather_shared(view, profile), alone)
    trace = _traced(view, profile, stages)
    return pairing.by_rank(trace, shared) if shared else trace


def _traced(view: View, profile: Profile, stages: Stages) -> Trace:
    ranking = rank_rows(view, profile, stages)
    with stages.timed("trace"):
        candidates = _candidates(ranking) if ranking.scores else ()
        entities = detected(ranking.view)
    return Trace(
        query=view.query,
        profile=profile,
        filters=view.filters,
        corpus_version=view.corpus.version,
        entities=tuple(each.name for each in entities),
        detected=entities,
        ladder=ranking.ladder,
        expansion=tuple(term.word for term in ranking.view.added),
        candidates=candidates,
        timings_ms=stages.timings_ms | {"total": sum(stages.timings_ms.values())},
        warnings=tuple(dict.fromkeys([*view.warnings, *stages.failures])),
    )


def _candidates(ranking: Ranking) -> tuple[Candidate, ...]:
    view, lanes = ranking.view, ranking.lanes
    passages = dict(zip(ranking.scores, view.passages(list(ranking.scores)), strict=True))
    order = [*ranking.ordered(), *ranking.originals]
    rows = np.array(order, dtype=np.intp)
    shares = fusion.shares(lanes, rows, ranking.profile).tolist()
    by_lane = {
        lane.name: list(map(LaneScore, lane.raw(rows).tolist(), fusion.ranks(lane, rows), its))
        for lane, its in zip(lanes, shares, strict=True)
    }
    cosines = None if isinstance(view.vector, Exception) else view.cosines(rows).tolist()
    terms = view.terms if ranking.has("bm25") else []
    matched = [(term.word, (term.at(rows) > 0).tolist()) for term in terms]
    hops, also_in = _hops(ranking), _also_in(ranking, passages)
    candidates = []
    for at, (row, unlifted) in enumerate(zip(order, ranking.unlifted(rows).tolist(), strict=True)):
        original, reranked = ranking.originals.get(row), ranking.reranked.get(row)
        boosts, score = ranking.boosts.get(row, ()), ranking.scores[row]
        unboosted = score - sum(each.amount for each in boosts)
        score = min(1.0, max(0.0, score)) if boosts else score
        candidates.append(
            Candidate(
                passage=passages[row],
                rank=at + 1,
                score=score,
                cosine=cosines[at] if cosines else None,
                lanes={name: found[at] for name, found in by_lane.items()},
                matched_terms=tuple(word for word, has in matched if has[at]),
                graph_path=max(lane.path(row) for lane in lanes),
                rerank=reranked.score if reranked else None,
                rerank_shift=reranked.shift if reranked else 0.0,
                chain=hops.get(row, ()),
                lift=unboosted - unlifted if row in hops else 0.0,
                redundancy=ranking.redundancy.get(row, 0.0),
                duplicate_of=None if original is None else passages[original].id,
                also_in=tuple(also_in.get(row, ())),
                rules=tuple(boosts),
                boost=score - unboosted,
            )
        )
    return tuple(candidates)


def _also_in(ranking: Ranking, passages: dict[int, Passage]) -> dict[int, dict[str, None]]:
    names: dict[int, dict[str, None]] = {}
    for copy, original in ranking.originals.items():
        if passages[copy].document_id != passages[original].document_id:
            names.setdefault(original, {})[passages[copy].document] = None
    return names


def _hops(ranking: Ranking) -> dict[int, tuple[Hop, ...]]:
    view, split = ranking.view, cache(sentences)
    index = view.corpus.entities

    def name(key: str) -> str:
        return index.names[index.numbers[key]].surface

    @cache
    def last_hop(rows: tuple[int, ...]) -> Hop:
        links, strengths = onward(view, rows[:-1])
        at = links.rows.tolist().index(rows[-1])
        mention, _, edge = links.exits[links.by[at]]
        [passage] = view.passages([rows[-2]])
        spans = (span for span in split(passage.text) if index.offset[mention] < span[1])
        sentence = passage.text[slice(*next(spans, (0, None)))]
        return Hop(
            passage=passage.id,
            document=passage.document,
            entity=index.names[index.entity[mention]].surface,
            sentence=sentence if index.offset[mention] >= 0 else passage.context,
            edge=f"{name(edge.source)} {edge.label} {name(edge.target)}" if edge else "",
            strength=float(strengths[at]),
            cues={cue: x for cue, x in zip(WEIGHTS, links.evidence[at].tolist(), strict=True) if x},
        )

    return {
        row: tuple(last_hop(chain.rows[:end]) for end in range(2, len(chain.rows) + 1))
        for row, chain in ranking.chains.items()
    }
