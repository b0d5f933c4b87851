"""Binary quantization: vectors at one bit a dimension, which is a 32nd of the bytes to scan.

The more signs two vectors share, the smaller their angle tends to be. That is too rough to rank
by, but good enough to choose the few passages whose true cosine is worth working out.
"""

import numpy as np

from rag.core.documents import Floats, Rows
from rag.retrieve.top_k import top_k

_BLOCK = 2**15  # rows; what is worked out for so many stays in the processor's cache
_SAMPLED = 16  # one vector in so many gives the centre


def signs_of(vectors: Floats) -> np.ndarray:
    """Say which side of the centre each vector lies on in each dimension, in a column of words."""
    centre, starts = vectors[::_SAMPLED].mean(axis=0), range(0, len(vectors), _BLOCK)
    return np.concatenate([_packed(vectors[at : at + _BLOCK] > centre) for at in starts]).T.copy()


class BinaryIndex:
    """Searches what `signs_of` gives."""

    def __init__(self, signs: np.ndarray) -> None:
        self._blocks = np.split(signs, range(_BLOCK, signs.shape[1], _BLOCK), axis=1)

    def shortlist(self, vector: Floats, count: int, without: Rows) -> Rows:
        """Return, in order, the `count` rows that share most signs with a vector."""
        unlike = ~_packed(vector[None] > 0).T
        parts = (np.bitwise_count(x ^ unlike).sum(axis=0, dtype=np.int16) for x in self._blocks)
        shared = np.concatenate(list(parts)) + 1
        shared[without] = 0
        return np.sort(top_k(shared, count))


def _packed(bits: np.ndarray) -> np.ndarray:
    """Pack each row of bits into 64-bit words."""
    octets = np.packbits(bits, axis=1)
    return np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8))).view(np.uint64)
