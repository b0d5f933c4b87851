"""Incremental graph update: derive again only the names and chunks that changed."""

from collections.abc import Sequence

from rag.core.graph import Edit, Name
from rag.graph.build.corrections import Corrections, Renaming, with_original_spellings
from rag.graph.build.entity_linker import EntityLinker
from rag.graph.build.name_filter import accept_name, names_affected_by
from rag.graph.build.name_matcher import NameMatcher
from store.database import Cursor, Database
from store.graph import derivation, edits, entity_vectors, extractions

_BATCH = 5000


def refresh_graph(database: Database) -> None:
    """Run `update_graph` in its own transaction. Pending work is stored, so it survives a crash."""
    with database.write() as cursor:
        update_graph(cursor)
    database.after_change()


def update_graph(cursor: Cursor) -> None:
    """Bring the graph up to date, within a transaction."""
    if not derivation.is_stale(cursor):
        return
    all_edits = edits.listing(cursor)
    renaming = Renaming(all_edits, extractions.stated_names(cursor))
    edited = [key for each in all_edits for key in (each.subject, each.object)]
    _refresh_names(cursor, renaming, edited)
    linker = _linker(derivation.names_to_link(cursor, [*edited, *renaming.stated]), all_edits)
    ids = derivation.unlinked_ids(cursor)
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        links = [linker.link(chunk) for chunk in derivation.chunks_to_link(cursor, batch)]
        mentions = (mention for found, _ in links for mention in found)
        derivation.replace_links(cursor, batch, mentions, (e for _, edges in links for e in edges))
    derivation.replace_added_edges(cursor, linker.corrections.added_edges())
    entity_vectors.delete_orphans(cursor)
    derivation.mark_fresh(cursor)


def make_linker(cursor: Cursor, names: list[Name]) -> EntityLinker:
    """Make a linker for some names, under the stored edits."""
    return _linker(names, edits.listing(cursor))


def all_names(cursor: Cursor) -> set[Name]:
    """Compute every name from scratch, for the integrity check."""
    renaming = Renaming(edits.listing(cursor), extractions.stated_names(cursor))
    return renaming.apply(_accepted(cursor, stale_only=False), set(renaming.stated))


def _linker(names: Sequence[Name], all_edits: Sequence[Edit]) -> EntityLinker:
    matcher = NameMatcher(with_original_spellings(names, all_edits))
    return EntityLinker(matcher, Corrections(all_edits, matcher))


def _refresh_names(cursor: Cursor, renaming: Renaming, edited: Sequence[str]) -> None:
    by_first_word, by_last_word = names_affected_by(derivation.update_totals(cursor))
    derivation.mark_stale_by_first_word(cursor, by_first_word)
    derivation.mark_stale_by_last_word(cursor, by_last_word)
    differing = derivation.changed_stated_keys(cursor, renaming.stated)
    derivation.mark_stale(cursor, differing)
    before = set(derivation.stale_names(cursor))
    wanted = {name.key for name in before}.union(differing)
    after = renaming.apply(_accepted(cursor, stale_only=True), wanted)
    nodes_before = set(derivation.nodes_of(cursor, edited).items())
    derivation.replace_names(cursor, before - after, after - before)
    # If an edited name now points to another entity, both entities' chunks must be linked again.
    moved = nodes_before ^ set(derivation.nodes_of(cursor, edited).items())
    changed = {name.key for name in before ^ after} | {node for _, node in moved}
    derivation.unlink_chunks_with(cursor, sorted(changed))


def _accepted(cursor: Cursor, *, stale_only: bool) -> list[Name]:
    evidence = derivation.evidence(cursor, stale_only=stale_only)
    return [name for each in evidence if (name := accept_name(each))]
