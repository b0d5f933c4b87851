"""What lies over the derived graph: a person's edits, and the names that an LLM found.

Both go by keys, so they hold however often the documents are ingested again.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

from rag.core.graph import Edit, Name, StatedEdge, TextEdge
from rag.graph.build.name_matcher import NameMatcher


def introduces_name(edit: Edit) -> bool:
    """Tell whether an edit's object is a name that the person made up."""
    return edit.kind == "rename" or (edit.kind == "split" and bool(edit.value))


def as_written(names: Sequence[Name], edits: Sequence[Edit]) -> list[Name]:
    """Spell names as before any rename, since how they are found and typed goes by that."""
    spellings = {e.subject: e.value for e in edits if e.kind == "rename" and e.value}
    return [n._replace(surface=spellings[n.key]) if n.key in spellings else n for n in names]


class Renaming:
    """The names as the edits and the LLM leave them. `stated` has a spelling for each key."""

    def __init__(self, edits: Sequence[Edit], found: Mapping[str, str]) -> None:
        self.stated = dict(found)
        self._nodes: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        for edit in edits:
            if edit.kind == "merge":  # its object is no alias from then on, so there is no cycle
                self._nodes |= {edit.subject: edit.object, edit.object: edit.object}
            elif edit.kind == "rename":
                self._nodes |= {edit.object: edit.subject, edit.subject: edit.subject}
                self._spellings[edit.subject] = edit.object_name
            elif edit.kind == "split" and not edit.value:
                self._nodes[edit.subject] = edit.subject
            if edit.kind in ("merge", "rename", "split"):
                # These may be names that a rename gave, which must go when that is undone.
                self.stated.setdefault(edit.subject, edit.subject_name)
                self.stated.setdefault(edit.object, edit.object_name)
            if introduces_name(edit):
                self.stated[edit.object] = edit.object_name

    def over(self, accepted: Sequence[Name], wanted: set[str]) -> set[Name]:
        """Change some accepted names, and add those of the stated ones that are `wanted`."""
        names = {
            key: Name(key, key, surface, "topic" if surface.islower() else "stated")
            for key in wanted
            if (surface := self.stated.get(key))
        }
        return {
            Name(key, self._nodes.get(key, node), self._spellings.get(key, surface), kind)
            for key, node, surface, kind in (names | {name.key: name for name in accepted}).values()
        }


class Corrections:
    """What the edits do to mentions and edges, now that the names are settled."""

    def __init__(self, edits: Sequence[Edit], matcher: NameMatcher) -> None:
        self._edits, self._node = edits, matcher.node
        self.hidden = {self._node(each.subject) for each in self._of("hide")}
        self.types = {self._node(each.subject): each.value for each in self._of("retype")}
        self.detached = {each.subject for each in self._of("split") if not each.value}
        self._namesakes: dict[str, list[Edit]] = {}
        for each in self._of("split"):
            if each.value:
                self._namesakes.setdefault(each.value, []).append(each)

    def meant(self, node: str, document: str) -> str:
        """Return the entity that a name means in a document."""
        for each in self._namesakes.get(document, ()):
            if self._node(each.subject) == node:
                node = self._node(each.object) or node
        return node

    def allows(self, edge: TextEdge) -> bool:
        """Tell whether nobody has rejected an edge."""
        labels = self._rejected.get(frozenset((edge.source, edge.target)), ())
        return "" not in labels and edge.label not in labels

    def added(self) -> list[StatedEdge]:
        """Return the edges that a person added, and has not rejected since."""
        edges: dict[StatedEdge, None] = {}
        for each in self._edits:
            ends = self._node(each.subject), self._node(each.object)
            if each.kind == "link" and all(ends) and len(set(ends) - self.hidden) == 2:
                edges[StatedEdge(*ends, each.value, 1.0, is_of_field=False)] = None
            elif each.kind == "reject":
                kept = (
                    e for e in edges if set(e[:2]) != set(ends) or each.value not in ("", e.label)
                )
                edges = dict.fromkeys(kept)
        return list(edges)

    @cached_property
    def _rejected(self) -> dict[frozenset[str], set[str]]:
        labels: dict[frozenset[str], set[str]] = {}
        for each in self._of("reject"):
            pair = frozenset((self._node(each.subject), self._node(each.object)))
            labels.setdefault(pair, set()).add(each.value)
        return labels

    def _of(self, kind: str) -> list[Edit]:
        return [each for each in self._edits if each.kind == kind]
