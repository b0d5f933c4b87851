"""Binary quantization: vectors at one bit a dimension, which is a 32nd of the bytes to scan.

The more signs two vectors share, the smaller their angle tends to be. That is too rough to rank
by, but good enough for a shortlist. A byte a dimension then chooses from it the few passages whose
whole vectors are worth reading.
"""

from collections.abc import Callable

import numpy as np

from rag.core.documents import Floats, Rows
from rag.retrieve.top_k import top_k
from store.index.segment_files import Arrays

_BLOCK = 2**15  # rows; what is worked out for so many stays in the processor's cache
_SAMPLED = 16  # one vector in so many gives the centre and the range


def quantize(vectors_at: Callable[[Rows], Floats], size: int) -> Arrays:
    """Cut some vectors' offsets from their centre to `signs`, a column each, and to `bytes`."""
    sample = vectors_at(np.arange(0, size, _SAMPLED))
    centre = sample.mean(axis=0)
    scale = 127 / max(np.abs(sample).max(), np.abs(sample - centre).max())
    signs, octets = [], np.empty((size, len(centre)), np.int8)
    for start in range(0, size, _BLOCK):
        offsets = vectors_at(np.arange(start, min(start + _BLOCK, size))) - centre
        signs.append(_packed(offsets > 0))
        octets[start : start + _BLOCK] = (offsets * scale).round().clip(-127, 127)
    return {"signs": np.concatenate(signs).T.copy(), "bytes": octets}


class BinaryIndex:
    """Searches what `quantize` gives."""

    def __init__(self, arrays: Arrays) -> None:
        self._bytes, signs = arrays["bytes"], arrays["signs"]
        self._blocks = np.split(signs, range(_BLOCK, signs.shape[1], _BLOCK), axis=1)

    def nearest(self, vector: Floats, count: int, shortlist: int, without: Rows) -> Rows:
        """Return about the `count` nearest, of a `shortlist` with most of a vector's signs."""
        unlike = ~_packed(vector[None] > 0).T
        parts = (np.bitwise_count(x ^ unlike).sum(axis=0, dtype=np.int16) for x in self._blocks)
        shared = np.concatenate(list(parts)) + 1
        shared[without] = 0
        rows = np.sort(top_k(shared, shortlist))
        closeness = np.einsum("ij,j->i", self._bytes[rows], vector)
        return rows[np.argsort(-closeness)[:count]]


def _packed(bits: np.ndarray) -> np.ndarray:
    """Pack each row of bits into 64-bit words."""
    octets = np.packbits(bits, axis=1)
    return np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8))).view(np.uint64)
