"""Every name and alias, by number. Loading them makes no record for each, nor a dictionary."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rag.core.graph import Name
from rag.graph.build.name_matcher import NameMatcher
from rag.retrieve.index.numbering import Interleaving, Renumbering
from rag.retrieve.top_k import position_in
from rag.text.words import Word

_SEARCHES_PER_KEY = 0.05  # beyond so many, a hash table of all keys is the faster


def numbers_of(wanted: pa.ChunkedArray, keys: np.ndarray) -> np.ndarray:
    """Return the position of each of some strings among sorted keys, or -1."""
    numbers = None
    if len(wanted) < _SEARCHES_PER_KEY * len(keys):
        distinct = wanted.unique().to_numpy(zero_copy_only=False)
        numbers = keys.searchsorted(distinct).clip(max=len(keys) - 1)
        numbers = numbers[keys[numbers] == distinct]
    among = pa.array(keys if numbers is None else keys[numbers], pa.string())
    found = pc.index_in(wanted, among).fill_null(-1).to_numpy()
    return np.asarray(found if numbers is None else np.append(numbers, -1)[found], np.int32)


class NameSegment:
    """A table of names, sorted by key, with the `hash` of each key."""

    def __init__(self, table: pa.Table) -> None:
        self.keys: np.ndarray = table["key"].to_numpy()
        self.hashes: np.ndarray = table["hash"].to_numpy()
        self._columns = [table[name].combine_chunks() for name in Name._fields]
        kinds = table["kind"].combine_chunks().dictionary_encode()
        are_phrases = [Name("", "", "", kind).is_phrase for kind in kinds.dictionary.to_pylist()]
        self.is_phrase = np.array(are_phrases, dtype=np.bool_)[kinds.indices.to_numpy()]

    def __getitem__(self, position: int) -> Name:
        return Name(*[column[position].as_py() for column in self._columns])


class EntityNames:
    """A base's names, with a table of the `changed` ones. A name's number is its place by key."""

    def __init__(self, base: NameSegment, table: pa.Table, changed: np.ndarray) -> None:
        self._base, self._new = base, (new := NameSegment(table))
        is_gone = pc.is_in(pa.array(base.hashes), pa.array(changed)).to_numpy(zero_copy_only=False)
        gone = np.flatnonzero(is_gone)
        self._order = order = Interleaving(len(base.keys), gone, base.keys.searchsorted(new.keys))
        self.keys = order.merge(base.keys, new.keys)
        self.is_phrase = order.merge(base.is_phrase, new.is_phrase)
        numbers = order.base.numbers[:-1].copy()  # a name that has only changed keeps its links
        numbers[gone] = numbers_of(pa.chunked_array([base.keys[gone]], pa.string()), self.keys)
        self.from_base = Renumbering(numbers, order.size)
        self._known: dict[int, Name] = {}

    def __getitem__(self, number: int) -> Name:
        if number not in self._known:
            slot, old = self._order.slots[number], len(self._base.keys)
            self._known[number] = self._base[slot] if slot < old else self._new[slot - old]
        return self._known[number]

    def number(self, key: str) -> int | None:
        """Return the number of a key, if it is a name."""
        return position_in(self.keys, key)

    def matcher(self, keys: Iterable[str]) -> NameMatcher:
        """Make a matcher of just some keys, and of the names that those are aliases of."""
        found: dict[str, Name] = {}
        for key in keys:
            while key not in found and (number := self.number(key)) is not None:
                found[key] = self[number]
                key = found[key].node
        return NameMatcher(found.values())

    def keys_in(self, words: Sequence[Word]) -> Iterator[str]:
        """Yield each run of words that may be a name."""
        for first in range(len(words)):
            key = ""
            for word in words[first:]:
                yield (key := key + word.key)
                key += " "
                at = bisect_left(self.keys, key)
                if at == len(self.keys) or not self.keys[at].startswith(key):
                    break
