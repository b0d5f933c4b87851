"""The operations on search and on the profiles that it ranks under."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Passage
from rag.core.errors import NotFoundError
from rag.core.filters import Filters
from rag.retrieve.trace import Trace
from rag.serve import messages as m
from rag.serve.monitoring.events import note_search
from rag.serve.operations.base import Operations, operation

if TYPE_CHECKING:
    from rag.retrieve.explain.diagnosis import Diagnosis
    from rag.retrieve.query_context import QueryContext
    from rag.workbench import Workbench


@dataclass(frozen=True)
class GatheredSearch:
    """A query that was embedded once, and can be ranked under any number of profiles."""

    _workbench: "Workbench"
    _context: "QueryContext"

    def rank(self, profile: Profile) -> Trace:
        """Rank the passages under a profile."""
        return self._workbench.rank(self._context, profile)

    def why_missing(self, passage: Passage, profile: Profile) -> "Diagnosis":
        """Find the stage that lost a passage, and the smallest changes that bring it in."""
        return self._workbench.why_missing(self._context, passage, profile)

    def all_cosines(self) -> Floats:
        """Return the cosine of every passage to the query."""
        return self._context.all_cosines()


class SearchService(Operations):
    """The part of the Service that finds passages."""

    TAG = "search"

    @operation("readonly", "POST /search")
    def search(self, request: m.SearchRequest) -> m.SearchReply:
        """Find the passages that bear on a query, with the reasons.

        Args:
            request: The query, its filters and its profile.

        Returns:
            The best passages, each with what its score is made of.

        Raises:
            QueryError: The query has no words.
        """
        experiments, visitor = self._workbench.experiments, request.visitor
        side = experiments.assignment(visitor) if visitor and not request.profile else None
        profile = self._profile(
            request,
            side.profile if side else None,
            top_k=request.top_k,
            per_document=request.per_document,
        )
        trace = self._workbench.search(request.query, profile=profile, **request.filters())
        note_search(trace)
        own = {
            "results": [m.Result.of(each) for each in trace.results],
            "scope": m.ScopeReply.of(trace.scope),
            "search_id": experiments.record_search(visitor, trace.query, side) if visitor else None,
            "variant": side.name if side else None,
        }
        traced = m.SearchReply.model_fields.keys() - own.keys()
        return m.SearchReply(**own, **{name: getattr(trace, name) for name in traced})

    @operation("readonly")
    def gather(self, query: str, filters: Filters) -> GatheredSearch:
        """Prepare a search that the sliders can rank again and again.

        Args:
            query: What to search for.
            filters: Where to search.

        Returns:
            The search, not yet ranked.

        Raises:
            QueryError: The query has no words.
        """
        return GatheredSearch(self._workbench, self._workbench.gather(query, **dict(filters)))

    @operation("readonly")
    def passages(self, text: str, *, limit: int) -> list[Passage]:
        """Look passages up by their words, with no ranking.

        Args:
            text: Words that must all be in a passage or in its document's name.
            limit: The most passages to return.

        Returns:
            The passages.
        """
        return self._workbench.passages(text, limit=limit)

    @operation("readonly", "GET /profiles")
    def profiles(self) -> m.ProfilesReply:
        """List the built-in and the saved profiles.

        Returns:
            The profiles by name, the built-in ones first.
        """
        profiles = self._workbench.profiles
        return m.ProfilesReply(profiles={name: profiles.get(name) for name in profiles.names()})

    @operation("readonly")
    def preferred_profile(self) -> str:
        """Name the profile that the pages start from.

        Returns:
            Its name.
        """
        return self._workbench.profiles.preferred()

    @operation("user")
    def prefer_profile(self, name: str) -> None:
        """Have the pages start from a profile.

        Args:
            name: The profile.

        Raises:
            SettingsError: There is no such profile.
        """
        self._workbench.profiles.prefer(name)

    @operation("readonly", "GET /profiles/{name:path}")
    def profile(self, request: m.ProfileRequest) -> Profile:
        """Return a profile's settings.

        Args:
            request: Its name.

        Returns:
            The profile.

        Raises:
            NotFoundError: No profile has that name.
        """
        return self._workbench.profiles.get(request.name)

    @operation("user", "POST /profiles")
    def save_profile(self, request: m.SaveProfileRequest) -> Profile:
        """Save a profile under a name.

        Args:
            request: The name, the profile to start from, and the settings to change.

        Returns:
            The profile as it was saved.

        Raises:
            SettingsError: A setting is wrong, or the name is taken.
        """
        profile = self._workbench.profile(request.base).replace(**request.settings)
        for name in (profile.private, "" if profile.shared_file else profile.shared):
            if name and not self.viewer.may_read(name):
                raise NotFoundError(f"No collection of yours is named {name}.")
        if "shared_file" in request.settings:
            self.caller.check_shared_file(profile, self._workbench.settings)
        self._workbench.profiles.save(request.name, profile, replace=request.replace)
        return profile

    @operation("user", "DELETE /profiles/{name:path}")
    def delete_profile(self, request: m.ProfileRequest) -> Profile:
        """Delete a saved profile, and return what it held.

        Args:
            request: Its name.

        Returns:
            The deleted profile.

        Raises:
            NotFoundError: No profile has that name.
        """
        profile = self.profile(request)
        self._workbench.bots.require_unused(self.viewer, request.name)
        self._workbench.profiles.delete(request.name)
        return profile
