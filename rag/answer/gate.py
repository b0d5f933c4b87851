"""The gate: do the documents hold the answer? Cosine is a poor judge, so a cross-encoder reads."""

from rag.core.documents import in_context
from rag.models.cross_encoder import CrossEncoder
from rag.retrieve.trace import Trace

_READ = 3


def gate_score(trace: Trace, cross_encoder: CrossEncoder) -> float:
    """Score the best of the top passages; one reached by a chain is also read after its hops."""
    top = trace.results[:_READ]
    texts = [candidate.passage.text_in_context for candidate in top]
    for candidate in top:
        if candidate.chain:
            lead_up = " ".join(hop.sentence for hop in candidate.chain)
            texts.append(in_context(lead_up, candidate.passage.text_in_context))
    return float(cross_encoder.score(trace.query, texts).max(initial=0))
