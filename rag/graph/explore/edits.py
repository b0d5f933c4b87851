"""Manual corrections to the graph. Each edit is a stored row, and undoing it deletes the row."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from rag.core.config.validation import checked_name
from rag.core.errors import ForbiddenError, NotFoundError, SettingsError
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
    """Corrects the graph. An edit affects searches at once, and can be undone.

    Wherever a method takes an entity's name, any of its aliases will do.
    """

    _database: Database
    _embedder: EmbedderOf

    def listing(self) -> list[Edit]:
        """List the edits, oldest first."""
        with self._database.read() as cursor:
            return edits.listing(cursor)

    def merge(self, name: str, into: str) -> Edit:
        """Merge two entities.

        Args:
            name: The entity that becomes an alias.
            into: The entity that remains.

        Returns:
            The stored edit.

        Raises:
            NotFoundError: An entity is unknown.
            SettingsError: The two names are already one entity.
        """
        return self._add("merge", lambda cursor: _distinct_pair(cursor, name, into))

    def keep_apart(self, name: str, other: str) -> Edit:
        """Record that two entities differ, so that merging them is not suggested again.

        Args:
            name: One entity.
            other: The other.

        Returns:
            The stored edit.

        Raises:
            NotFoundError: An entity is unknown.
            SettingsError: The two names are one entity.
        """
        return self._add("distinct", lambda cursor: _distinct_pair(cursor, name, other))

    def split(self, alias: str) -> Edit:
        """Turn an alias into an entity of its own.

        Args:
            alias: The alias to split off.

        Returns:
            The stored edit.

        Raises:
            NotFoundError: No entity has this alias.
            SettingsError: It is the entity's main name, not an alias.
        """

        def ends(cursor: Cursor) -> tuple[Named, Named]:
            node, name = _key_and_name(cursor, alias)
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
        """Make a name refer to a separate entity within one document.

        Args:
            name: The name that two entities share.
            document: The document in which it means the other entity.
            new_name: What to call that other entity.

        Returns:
            The stored edit.

        Raises:
            NotFoundError: The entity is unknown, or does not appear in the document.
            SettingsError: The new name is invalid or taken.
        """

        def ends(cursor: Cursor) -> tuple[Named, Named]:
            own = _key_and_name(cursor, name)
            if all(document != each for each, *_ in traversal.appearances(cursor, own[0])):
                raise NotFoundError(f"{own[1]} does not appear in {document}.")
            return own, _unused_name(cursor, new_name)

        return self._add("split", ends, document)

    def rename(self, name: str, new_name: str) -> Edit:
        """Change what an entity is called. Its old name still finds it.

        Args:
            name: The entity.
            new_name: What to call it.

        Returns:
            The stored edit, whose `value` is the entity's name before any rename.

        Raises:
            NotFoundError: The entity is unknown.
            SettingsError: The new name is invalid or taken.
        """
        with self._database.read() as cursor:
            key, original = _key_and_name(cursor, name)
            earlier = (e for e in edits.listing(cursor) if (e.kind, e.subject) == ("rename", key))
            original = next((each.value for each in earlier), original)
        return self._add(
            "rename", lambda c: (_key_and_name(c, key), _unused_name(c, new_name, key)), original
        )

    def retype(self, name: str, type_: str) -> Edit:
        """Set an entity's type.

        Args:
            name: The entity.
            type_: A built-in type such as "person", or one of your own. It is put in lower case.

        Returns:
            The stored edit.

        Raises:
            NotFoundError: The entity is unknown.
            SettingsError: The type is empty, too long or not on one line.
        """
        value = checked_name(type_, "type").lower()
        return self._add("retype", lambda cursor: (_key_and_name(cursor, name), ("", "")), value)

    def hide(self, name: str) -> Edit:
        """Take an entity out of the graph. Keyword and vector search still find its passages.

        Args:
            name: The entity.

        Returns:
            The stored edit.

        Raises:
            NotFoundError: The entity is unknown.
        """
        return self._add("hide", lambda cursor: (_key_and_name(cursor, name), ("", "")))

    def link(self, source: str, label: str, target: str) -> Edit:
        """Add an edge, with a confidence of 1.

        Args:
            source: The entity that it starts from.
            label: The relation, such as "works for".
            target: The entity that it points to.

        Returns:
            The stored edit.

        Raises:
            NotFoundError: An entity is unknown.
            SettingsError: The label is invalid, or both ends are the same entity.
        """
        return self._add(
            "link", lambda c: _distinct_pair(c, source, target), checked_name(label, "link")
        )

    def reject(self, source: str, target: str, label: str = "") -> Edit:
        """Remove edges between two entities, in either direction.

        Args:
            source: One entity.
            target: The other.
            label: Remove only edges with this label. By default all go, and multi-hop search also
                stops following the one entity from passages about the other.

        Returns:
            The stored edit.

        Raises:
            NotFoundError: An entity is unknown.
            SettingsError: Both ends are the same entity.
        """
        return self._add("reject", lambda cursor: _distinct_pair(cursor, source, target), label)

    def undo(self, edit: int | None = None) -> Edit:
        """Undo one edit. Later edits stay.

        Args:
            edit: The edit's id. By default, the latest edit.

        Returns:
            The edit that was undone.

        Raises:
            NotFoundError: There is no such edit.
        """
        with self._editing() as cursor:
            found = [each for each in edits.listing(cursor) if edit in (None, each.id)]
            if not found:
                raise NotFoundError(f"There is no edit {edit or 'to undo'}.")
            edits.remove(cursor, found[-1].id)
            _apply(cursor, found[-1])
        return found[-1]

    def suggestions(self, *, limit: int = 20) -> list[Suggestion]:
        """Suggest merges among the 2,000 most mentioned entities.

        Args:
            limit: The most to return.

        Returns:
            Pairs of entities with a reason, likeliest first.
        """
        return suggest_merges(self._database, self._embedder)[:limit]

    def _editing(self) -> AbstractContextManager[Cursor]:
        if self._database.viewer.is_restricted:
            raise ForbiddenError(
                "The graph spans all collections, so only someone who sees them all may correct it."
            )
        return self._database.write()

    def _add(
        self, kind: EditKind, ends: Callable[[Cursor], tuple[Named, Named]], value: str = ""
    ) -> Edit:
        with self._editing() as cursor:
            subject, other = ends(cursor)
            edit = Edit(new_ids(cursor, 1)[0], kind, *subject, *other, value, datetime.now())
            edits.add(cursor, edit)
            _apply(cursor, edit)
        return edit


def drop_orphaned_edits(cursor: Cursor) -> int:
    """Delete the edits that name or quote text that no stored document has, and count them."""
    all_edits, dropped = edits.listing(cursor), 0
    known = edits.keys_in_corpus(
        cursor, [key for e in all_edits for key in (e.subject, e.object)]
    ) | {""}
    labels = {"", "mentions"}

    @cache
    def replies() -> str:
        return " | ".join(key_of(each.reply) for each in extractions.replies(cursor))

    def is_known(key: str) -> bool:
        """A name in a cached LLM reply counts too, since enrichment could bring it back."""
        return key in known or f" {key} " in f" {replies()} "

    def value_still_exists(edit: Edit) -> bool:
        if edit.kind == "reject" and edit.value not in labels:
            said = [word.surface for word in words(edit.value)]
            return edits.occur_together(cursor, said)
        return edit.kind != "split" or not edit.value or traversal.is_document(cursor, edit.value)

    for each in all_edits:
        has_ends = is_known(each.subject) and (introduces_name(each) or is_known(each.object))
        if has_ends and value_still_exists(each):
            known.add(each.object)
            if each.kind == "link":
                labels.add(each.value)
        else:
            edits.remove(cursor, each.id)
            _apply(cursor, each)
            dropped += 1
    return dropped


def _apply(cursor: Cursor, edit: Edit) -> None:
    """Derive again the names and chunks that an edit affects, and those of any namesake split."""
    namesakes = (each.subject for each in edits.listing(cursor) if each.kind == "split")
    keys = list(filter(None, {edit.subject, edit.object, *namesakes}))
    derivation.mark_stale(cursor, keys)
    derivation.unlink_chunks_with(cursor, [*keys, *derivation.nodes_of(cursor, keys).values()])
    update_graph(cursor)


def _key_and_name(cursor: Cursor, name: str) -> Named:
    found = require_entity(cursor, name)
    return found.key, found.name


def _distinct_pair(cursor: Cursor, name: str, other: str) -> tuple[Named, Named]:
    first, second = _key_and_name(cursor, name), _key_and_name(cursor, other)
    if first == second:
        raise SettingsError(f"{name} and {other} are the same entity.")
    return first, second


def _unused_name(cursor: Cursor, name: str, own: str = "") -> Named:
    """Return a new name with its key. It must not belong to any entity but `own`."""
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
