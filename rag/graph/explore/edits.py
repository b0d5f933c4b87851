"""Correcting the graph. An edit is a row that lies over it, so undoing one is deleting that row."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from rag.core.config.validation import checked_name
from rag.core.errors import NotFoundError, SettingsError
from rag.core.graph import Edit, EditKind
from rag.graph.build.corrections import introduces_name
from rag.graph.build.entity_vectors import EmbedderOf
from rag.graph.build.incremental_update import update_graph
from rag.graph.explore.explorer import require_entity
from rag.graph.explore.merge_suggestions import Suggestion, suggest_merges
from rag.text.humanize import list_some
from rag.text.words import key_of, words
from store.database import Cursor, Database, new_ids
from store.graph import derivation, edits, extractions, lookup, traversal

Named = tuple[str, str]  # a key and a name


@dataclass(frozen=True)
class Edits:
    """Each takes any name or alias of an entity, holds for searches at once, and can be undone."""

    _database: Database
    _embedder: EmbedderOf

    def listing(self) -> list[Edit]:
        """List the edits, oldest first."""
        with self._database.read() as cursor:
            return edits.listing(cursor)

    def merge(self, name: str, into: str) -> Edit:
        """Make one entity another name of a second."""
        return self._add("merge", lambda cursor: _pair(cursor, name, into))

    def keep_apart(self, name: str, other: str) -> Edit:
        """Note that two entities differ, so that their merge is not suggested."""
        return self._add("distinct", lambda cursor: _pair(cursor, name, other))

    def split(self, alias: str) -> Edit:
        """Make an entity's other name an entity of its own."""

        def ends(cursor: Cursor) -> tuple[Named, Named]:
            node, name = _named(cursor, alias)
            others = traversal.aliases(cursor, node)
            if (key := key_of(alias)) not in others or others[key] == name:
                known = (
                    f"Its others are {list_some([*others.values()])}." if others else "It has none."
                )
                raise SettingsError(f"{name} is the entity's own name, not another. {known}")
            # A code, or an entity that was renamed, has two keys with one spelling.
            whole = next(each for each in others if others[each] == others[key])
            return (whole, others[key]), (node, name)

        return self._add("split", ends)

    def split_namesake(self, name: str, document: str, new_name: str) -> Edit:
        """Make what one document calls by a name another entity, under a new name."""

        def ends(cursor: Cursor) -> tuple[Named, Named]:
            own = _named(cursor, name)
            if all(document != each for each, *_ in traversal.appearances(cursor, own[0])):
                raise NotFoundError(f"{own[1]} does not appear in {document}.")
            return own, _free(cursor, new_name)

        return self._add("split", ends, document)

    def rename(self, name: str, new_name: str) -> Edit:
        """Change what an entity is called. Its old name still finds it.

        The edit's value is the name that the entity had before any rename.
        """
        with self._database.read() as cursor:
            key, first = _named(cursor, name)
            earlier = (e for e in edits.listing(cursor) if (e.kind, e.subject) == ("rename", key))
            first = next((each.value for each in earlier), first)
        return self._add("rename", lambda c: (_named(c, key), _free(c, new_name, key)), first)

    def retype(self, name: str, type_: str) -> Edit:
        """Give an entity a type."""
        value = checked_name(type_, "type").lower()
        return self._add("retype", lambda cursor: (_named(cursor, name), ("", "")), value)

    def hide(self, name: str) -> Edit:
        """Take an entity out of the graph. Its words are still searched."""
        return self._add("hide", lambda cursor: (_named(cursor, name), ("", "")))

    def link(self, source: str, label: str, target: str) -> Edit:
        """Add an edge."""
        return self._add("link", lambda c: _pair(c, source, target), checked_name(label, "link"))

    def reject(self, source: str, target: str, label: str = "") -> Edit:
        """Remove the edges between two entities that have a label, or all of them.

        With all of them gone, no chain goes from a passage about the one through the other.
        """
        return self._add("reject", lambda cursor: _pair(cursor, source, target), label)

    def undo(self, edit: int | None = None) -> Edit:
        """Take back an edit by its id, or the latest. Later ones stay."""
        with self._database.write() as cursor:
            found = [each for each in edits.listing(cursor) if edit in (None, each.id)]
            if not found:
                raise NotFoundError(f"There is no edit {edit or 'to undo'}.")
            edits.remove(cursor, found[-1].id)
            _apply(cursor, found[-1])
        return found[-1]

    def suggestions(self, *, limit: int = 20) -> list[Suggestion]:
        """Suggest merges among the 2,000 most mentioned entities, likeliest first."""
        return suggest_merges(self._database, self._embedder)[:limit]

    def _add(
        self, kind: EditKind, ends: Callable[[Cursor], tuple[Named, Named]], value: str = ""
    ) -> Edit:
        with self._database.write() as cursor:
            subject, other = ends(cursor)
            edit = Edit(new_ids(cursor, 1)[0], kind, *subject, *other, value, datetime.now())
            edits.add(cursor, edit)
            _apply(cursor, edit)
        return edit


def drop_orphaned_edits(cursor: Cursor) -> int:
    """Remove, and count, the edits that name or quote what no stored document has."""
    listed, dropped = edits.listing(cursor), 0
    known = edits.keys_in_corpus(cursor, [key for e in listed for key in (e.subject, e.object)]) | {
        ""
    }
    labels = {"", "mentions"}

    @cache
    def replies() -> str:
        return " | ".join(key_of(each.reply) for each in extractions.replies(cursor))

    def is_known(key: str) -> bool:
        """A name that an LLM gave comes back from the cache, though it is out of the graph now."""
        return key in known or f" {key} " in f" {replies()} "

    def has_its_value(edit: Edit) -> bool:
        if edit.kind == "reject" and edit.value not in labels:
            said = [word.surface for word in words(edit.value)]
            return edits.occur_together(cursor, said)
        return edit.kind != "split" or not edit.value or traversal.is_document(cursor, edit.value)

    for each in listed:
        has_ends = is_known(each.subject) and (introduces_name(each) or is_known(each.object))
        if has_ends and has_its_value(each):
            known.add(each.object)
            labels |= {each.value} if each.kind == "link" else set()
        else:
            edits.remove(cursor, each.id)
            _apply(cursor, each)
            dropped += 1
    return dropped


def _apply(cursor: Cursor, edit: Edit) -> None:
    """Derive again what an edit bears on. A namesake's chunks are found by the name it had."""
    namesakes = (each.subject for each in edits.listing(cursor) if each.kind == "split")
    keys = list(filter(None, {edit.subject, edit.object, *namesakes}))
    derivation.mark_stale(cursor, keys)
    derivation.unlink_chunks_with(cursor, [*keys, *derivation.nodes_of(cursor, keys).values()])
    update_graph(cursor)


def _named(cursor: Cursor, name: str) -> Named:
    found = require_entity(cursor, name)
    return found.key, found.name


def _pair(cursor: Cursor, name: str, other: str) -> tuple[Named, Named]:
    first, second = _named(cursor, name), _named(cursor, other)
    if first == second:
        raise SettingsError(f"{name} and {other} are the same entity.")
    return first, second


def _free(cursor: Cursor, name: str, own: str = "") -> Named:
    """Check that a new name is nobody else's."""
    name = checked_name(name, "new entity")
    if not (key := key_of(name)):
        raise SettingsError("A name needs a letter or a digit.")
    if (node := derivation.nodes_of(cursor, [key]).get(key, own)) == own:
        return key, name
    hidden = [each.subject for each in edits.listing(cursor) if each.kind == "hide"]
    if node in derivation.nodes_of(cursor, hidden).values():
        raise SettingsError(f"{name} is the name of a hidden entity. Choose another.")
    if lookup.is_in_use(cursor, node):
        raise SettingsError(f"{name} is the name of another entity. Choose another, or merge them.")
    return key, name
