"""The operations that correct the graph. Each takes any name or alias of an entity."""

from rag.core.errors import SettingsError
from rag.core.graph import Edit
from rag.serve.messages import graph as m
from rag.serve.operations.base import Operations, operation


class GraphEditService(Operations):
    """The part of the Service that edits the graph. Searches follow an edit at once."""

    TAG = "graph"

    @operation("readonly", "GET /graph/edits")
    def graph_edits(self) -> m.EditsReply:
        """List the edits to the graph.

        Returns:
            The edits, oldest first.
        """
        return m.EditsReply(edits=self._workbench.edits.listing())

    @operation("user", "POST /graph/suggestions")
    def suggest_merges(self, request: m.SuggestionsRequest) -> m.SuggestionsReply:
        """Suggest entities to merge. It embeds their names and stores those vectors.

        Args:
            request: How many to suggest.

        Returns:
            Pairs of entities with the reason, likeliest first.
        """
        return m.SuggestionsReply(
            suggestions=self._workbench.edits.suggestions(limit=request.limit)
        )

    @operation("user", "POST /graph/merge")
    def merge_entities(self, request: m.MergeRequest) -> Edit:
        """Make one entity another name of a second.

        Args:
            request: The entity, and the one to merge it into.

        Returns:
            The edit.

        Raises:
            NotFoundError: There is no such entity.
            SettingsError: They are the same entity.
        """
        return self._workbench.edits.merge(request.entity, request.into)

    @operation("user", "POST /graph/keep-apart")
    def keep_entities_apart(self, request: m.KeepApartRequest) -> Edit:
        """Note that two entities differ, so that their merge is not suggested.

        Args:
            request: The two entities.

        Returns:
            The edit.

        Raises:
            NotFoundError: There is no such entity.
            SettingsError: They are the same entity.
        """
        return self._workbench.edits.keep_apart(request.entity, request.other)

    @operation("user", "POST /graph/split")
    def split_entity(self, request: m.SplitRequest) -> Edit:
        """Make an alias an entity of its own, or split off one document's namesake.

        Args:
            request: The alias; or the entity, the document and the namesake's new name.

        Returns:
            The edit.

        Raises:
            NotFoundError: There is no such entity, or the document does not name it.
            SettingsError: The name is no alias, or the new name is taken.
        """
        edits = self._workbench.edits
        if request.document is None and request.name is None:
            return edits.split(request.entity)
        if request.document is None or request.name is None:
            raise SettingsError("To split off a namesake, give both its document and a new name.")
        return edits.split_namesake(request.entity, request.document, request.name)

    @operation("user", "POST /graph/rename")
    def rename_entity(self, request: m.RenameRequest) -> Edit:
        """Change what an entity is called. Its old name still finds it.

        Args:
            request: The entity and its new name.

        Returns:
            The edit.

        Raises:
            NotFoundError: There is no such entity.
            SettingsError: The new name is empty or taken.
        """
        return self._workbench.edits.rename(request.entity, request.name)

    @operation("user", "POST /graph/retype")
    def retype_entity(self, request: m.RetypeRequest) -> Edit:
        """Give an entity a type.

        Args:
            request: The entity and its type.

        Returns:
            The edit.

        Raises:
            NotFoundError: There is no such entity.
            SettingsError: The type is empty or too long.
        """
        return self._workbench.edits.retype(request.entity, request.type)

    @operation("user", "POST /graph/hide")
    def hide_entity(self, request: m.EntityRequest) -> Edit:
        """Take an entity out of the graph. Its words are still searched.

        Args:
            request: The entity.

        Returns:
            The edit.

        Raises:
            NotFoundError: There is no such entity.
        """
        return self._workbench.edits.hide(request.entity)

    @operation("user", "POST /graph/link")
    def link_entities(self, request: m.LinkRequest) -> Edit:
        """Add an edge.

        Args:
            request: Its two ends and its label.

        Returns:
            The edit.

        Raises:
            NotFoundError: There is no such entity.
            SettingsError: The ends are the same, or the label is empty.
        """
        return self._workbench.edits.link(request.source, request.label, request.target)

    @operation("user", "POST /graph/reject")
    def reject_link(self, request: m.RejectRequest) -> Edit:
        """Remove the edges between two entities that have a label, or all of them.

        Args:
            request: The two ends, and perhaps the label.

        Returns:
            The edit.

        Raises:
            NotFoundError: There is no such entity.
            SettingsError: The ends are the same.
        """
        return self._workbench.edits.reject(request.source, request.target, request.label)

    @operation("user", "POST /graph/undo")
    def undo_edit(self, request: m.UndoRequest) -> Edit:
        """Take back an edit. Later ones stay.

        Args:
            request: The edit's id, or none for the latest.

        Returns:
            The edit that was taken back.

        Raises:
            NotFoundError: There is no such edit.
        """
        return self._workbench.edits.undo(request.id)
