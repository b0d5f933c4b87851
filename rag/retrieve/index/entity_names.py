"""Every name and alias, by number. Loading them makes no object for each, nor a dictionary."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from rag.core.graph import Name
from rag.graph.build.name_matcher import NameMatcher
from rag.retrieve.top_k import position_in
from rag.text.words import Word


class EntityNames:
    """A table of `key`, `node`, `surface` and `kind`. A name's number is its place by key."""

    def __init__(self, table: pa.Table) -> None:
        self.keys: list[str] = table["key"].to_pylist()
        self.surfaces: list[str] = table["surface"].to_pylist()
        self._nodes, self._kinds = table["node"], table["kind"]
        kinds = self._kinds.combine_chunks().dictionary_encode()
        are_phrases = [Name("", "", "", kind).is_phrase for kind in kinds.dictionary.to_pylist()]
        self.is_phrase = np.array(are_phrases, dtype=np.bool_)[kinds.indices.to_numpy()]

    def __getitem__(self, number: int) -> Name:
        node, kind = self._nodes[number].as_py(), self._kinds[number].as_py()
        return Name(self.keys[number], node, self.surfaces[number], kind)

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
