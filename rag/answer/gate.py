"""The gate: do the documents hold the answer? Cosine is a poor judge, so a cross-encoder reads."""

from rag.core.documents import in_context
from rag.models.cross_encoder import CrossEncoder
from rag.retrieve.trace import Trace

_READ = 3


def gate_score(trace: Trace, cross_encoder: CrossEncoder) -> float:
    """Score the best of the top passages; one reached by a chain is also read after its hops."""
    top = trace.results[:_READ]
    texts = [passage.text_in_context for passage in trace.passages[:_READ]]
    for candidate, text in zip(top, list(texts), strict=True):
        if candidate.chain:
            lead_up = " ".join(hop.sentence for hop in candidate.chain)
            texts.append(in_context(lead_up, text))
    return float(cross_encoder.score(trace.query, texts).max(initial=0))
