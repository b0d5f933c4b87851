"""Turning what the stages did to rows into the candidates of a trace."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from rag.core.documents import Passage
from rag.core.profile import Profile
from rag.retrieve import fusion
from rag.retrieve.chains import Chain, Step
from rag.retrieve.lanes import Lane
from rag.retrieve.links import WEIGHTS
from rag.retrieve.reranking import Reranked
from rag.retrieve.trace import Candidate, Hop, LaneScore
from rag.retrieve.view import View
from rag.text.sentences import sentences


@dataclass
class Ranking:
    """What each stage has made of the rows so far. `passages` ends up in the final order."""

    lanes: list[Lane]
    scores: dict[int, float]
    reranked: dict[int, Reranked] = field(default_factory=dict)
    chains: dict[int, Chain] = field(default_factory=dict)
    originals: dict[int, int] = field(default_factory=dict)
    redundancy: dict[int, float] = field(default_factory=dict)
    passages: dict[int, Passage] = field(default_factory=dict)

    def has(self, lane: str) -> bool:
        """Tell whether a lane ran."""
        return any(each.name == lane for each in self.lanes)

    def shift(self, row: int) -> float:
        """Return what reranking added to a row's score."""
        return self.reranked[row].shift if row in self.reranked else 0.0


def explain(view: View, ranking: Ranking, profile: Profile) -> tuple[Candidate, ...]:
    """Describe every row of a finished ranking."""
    rows, lanes = np.array(list(ranking.passages), dtype=np.intp), ranking.lanes
    by_lane = {
        lane.name: list(map(LaneScore, lane.raw(rows).tolist(), fusion.ranks(lane, rows), shares))
        for lane, shares in zip(lanes, fusion.shares(lanes, rows, profile).tolist(), strict=True)
    }
    cosines = None if isinstance(view.vector, Exception) else view.cosines(rows).tolist()
    terms = view.terms if ranking.has("bm25") else []
    matched = [(term.word, (term.at(rows) > 0).tolist()) for term in terms]
    hops, also_in = _hops(view, ranking), _also_in(ranking)
    candidates = []
    for at, (row, passage) in enumerate(ranking.passages.items()):
        lane_scores = {name: found[at] for name, found in by_lane.items()}
        unlifted = sum(lane.share for lane in lane_scores.values()) + ranking.shift(row)
        original = ranking.originals.get(row)
        candidates.append(
            Candidate(
                passage=passage,
                rank=at + 1,
                score=ranking.scores[row],
                cosine=cosines[at] if cosines else None,
                lanes=lane_scores,
                matched_terms=tuple(word for word, has in matched if has[at]),
                graph_path=max(lane.path(row) for lane in lanes),
                rerank=ranking.reranked[row].score if row in ranking.reranked else None,
                rerank_shift=ranking.shift(row),
                chain=hops.get(row, ()),
                lift=ranking.scores[row] - unlifted if row in hops else 0.0,
                redundancy=ranking.redundancy.get(row, 0.0),
                duplicate_of=None if original is None else ranking.passages[original].id,
                also_in=tuple(also_in.get(row, ())),
            )
        )
    return tuple(candidates)


def _also_in(ranking: Ranking) -> dict[int, dict[str, None]]:
    names: dict[int, dict[str, None]] = {}
    for copy, original in ranking.originals.items():
        passage = ranking.passages[copy]
        if passage.document_id != ranking.passages[original].document_id:
            names.setdefault(original, {})[passage.document] = None
    return names


def _hops(view: View, ranking: Ranking) -> dict[int, tuple[Hop, ...]]:
    index, split = view.corpus.entities, cache(sentences)

    def name(key: str) -> str:
        return index.names[index.numbers[key]].surface

    def hop(step: Step) -> Hop:
        passage = ranking.passages.get(step.row) or view.corpus.passages([step.row])[0]
        mention, edge = step.exit.mention, step.exit.edge
        spans = (span for span in split(passage.text) if index.offset[mention] < span[1])
        return Hop(
            passage=passage.id,
            document=passage.document,
            entity=index.names[index.entity[mention]].surface,
            sentence=passage.text[slice(*next(spans, (0, None)))],
            edge=f"{name(edge.source)} {edge.label} {name(edge.target)}" if edge else "",
            strength=step.strength,
            cues={cue: x for cue, x in zip(WEIGHTS, step.evidence.tolist(), strict=True) if x},
        )

    return {row: tuple(map(hop, chain.steps)) for row, chain in ranking.chains.items()}
