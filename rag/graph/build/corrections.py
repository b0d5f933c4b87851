"""The overlay on the derived graph: a person's edits, and the names that an LLM found.

Both refer to entities by key, not by id, so they survive a re-ingest.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

from rag.core.graph import UNSHOWN, Edit, Name, StatedEdge, TextEdge
from rag.graph.build.name_matcher import NameMatcher
from rag.text.words import key_of


def introduces_name(edit: Edit) -> bool:
    """Tell whether an edit's object is a name that the person made up."""
    return edit.kind == "rename" or (edit.kind == "split" and bool(edit.value))


def with_original_spellings(names: Sequence[Name], edits: Sequence[Edit]) -> list[Name]:
    """Undo renames, since matching and typing must use the spelling that the text has."""
    spellings = {e.subject: e.value for e in edits if e.kind == "rename" and e.value}
    return [n._replace(surface=spellings[n.key]) if n.key in spellings else n for n in names]


class Renaming:
    """Applies merges, renames and splits to the accepted names.

    `stated` maps the key of each name that a person or an LLM gave to its spelling.
    """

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

    def apply(self, accepted: Sequence[Name], wanted: set[str]) -> set[Name]:
        """Apply the edits to accepted names, and add the stated names whose keys are `wanted`."""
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
    """Applies hides, retypes, namesake splits, links and rejections to mentions and edges."""

    def __init__(self, edits: Sequence[Edit], matcher: NameMatcher) -> None:
        self._edits, self._node = edits, matcher.node
        self.edited = {self._node(key) for each in edits for key in (each.subject, each.object)}
        self.hidden = {self._node(each.subject) for each in self._of_kind("hide")}
        self.types = {self._node(each.subject): each.value for each in self._of_kind("retype")}
        self.detached = {each.subject for each in self._of_kind("split") if not each.value}
        self._namesakes: dict[str, list[Edit]] = {}
        for each in self._of_kind("split"):
            if each.value:
                self._namesakes.setdefault(each.value, []).append(each)

    def resolve_namesake(self, node: str, document: str) -> str:
        """Return the entity that a name refers to in a document, after any namesake splits."""
        for each in self._namesakes.get(document, ()):
            if self._node(each.subject) == node:
                node = self._node(each.object) or node
        return node

    def allows(self, edge: TextEdge, text: str) -> bool:
        """Tell whether nobody has rejected an edge of a chunk.

        A rejected label also bars an edge from a sentence with its words, however that is labelled.
        """
        labels = self._rejected.get(frozenset((edge.source, edge.target)))
        if not labels:
            return True
        sentence = text[edge.start : edge.end] if edge.origin in ("text", UNSHOWN) else ""
        said = set(key_of(sentence).split())
        return not any(each == edge.label or said >= set(key_of(each).split()) for each in labels)

    def added_edges(self) -> list[StatedEdge]:
        """Return the edges that a person added, and has not rejected since."""
        edges: dict[StatedEdge, None] = {}
        for each in self._edits:
            ends = self._node(each.subject), self._node(each.object)
            if each.kind == "link" and all(ends) and len(set(ends) - self.hidden) == 2:
                edges[StatedEdge(*ends, each.value, 1.0, is_of_field=False)] = None
            elif each.kind == "reject":
                edges = {
                    edge: None
                    for edge in edges
                    if {edge.source, edge.target} != set(ends) or each.value not in ("", edge.label)
                }
        return list(edges)

    @cached_property
    def _rejected(self) -> dict[frozenset[str], set[str]]:
        labels: dict[frozenset[str], set[str]] = {}
        for each in self._of_kind("reject"):
            pair = frozenset((self._node(each.subject), self._node(each.object)))
            labels.setdefault(pair, set()).add(each.value)
        return labels

    def _of_kind(self, kind: str) -> list[Edit]:
        return [each for each in self._edits if each.kind == kind]
