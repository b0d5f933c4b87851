"""The operations behind the command line and the API, which are both thin skins on this."""

from functools import partial

from rag.core.profile import Profile
from rag.evaluate.metrics import checked_metric
from rag.serve import messages as m
from rag.serve.messages import chat as chat
from rag.serve.service.chat import ChatService
from rag.serve.service.graph import GraphService
from rag.serve.service.library import LibraryService
from rag.serve.service.review import ReviewService


class Service(ChatService, LibraryService, GraphService, ReviewService):
    """Each operation is the route /api/<its name>: a POST if it takes a request, else a GET."""

    def search(self, request: m.SearchRequest) -> m.SearchReply:
        """Find the passages that bear on a query, with the reasons."""
        options = self._scope(request, top_k=request.top_k, per_document=request.per_document)
        trace = self._workbench.search(request.query, **options)
        own = {name: getattr(trace, name) for name in m.SearchReply.model_fields}
        return m.SearchReply(**own | {"results": [m.Result.of(each) for each in trace.results]})

    def evaluate(self, request: m.EvaluateRequest) -> m.EvaluateReply:
        """Score a profile on a set of questions, against gates or another profile."""
        minimums = {checked_metric(name): least for name, least in request.minimums.items()}
        metric, options = checked_metric(request.metric), self._scope(request)
        baseline = request.against and self._workbench.profile(request.against)
        run_on = partial(self._workbench.evaluate, request.questions, on_progress=self._on_progress)
        run = run_on(**options)
        options["profile"] = baseline
        comparison = run.against(run_on(**options), metric) if baseline else None
        names = str(request.against), request.profile or "default"
        return m.EvaluateReply(
            run=run.id,
            questions=len(run.results),
            metrics=run.metrics,
            lanes=run.lanes,
            latency_ms=run.latency_ms,
            failed=[
                f"{name} is {run.metrics[name]:.4f}, under the minimum of {least:g}."
                for name, least in minimums.items()
                if run.metrics[name] < least - 1e-9
            ],
            comparison=comparison and m.Compared.of(comparison),
            verdict=comparison.verdict(*names) if comparison else "",
            warnings=run.warnings,
        )

    def tune(self, request: m.TuneRequest) -> m.TuneReply:
        """Look for better settings on part of the questions, and check them on the rest."""
        profiles = self._workbench.profiles
        name = None if request.save is None else profiles.free_name(request.save)
        options = self._scope(request) | request.model_dump(include={"metric", "trials", "seed"})
        tuning = self._workbench.tune(request.questions, on_progress=self._on_progress, **options)
        return m.TuneReply(
            **{key: getattr(tuning, key) for key in ("profile", "verdict", "trials", "seconds")},
            changes=tuning.profile.changes_from(tuning.start),
            tuned_on=m.Compared.of(tuning.tuned_on),
            held_out=m.Compared.of(tuning.held_out),
            saved=name and profiles.save(name, tuning.profile),
            warnings=tuning.warnings,
        )

    def profiles(self) -> m.ProfilesReply:
        """List the built-in and the saved profiles."""
        profiles = self._workbench.profiles
        return m.ProfilesReply(profiles={name: profiles.get(name) for name in profiles.names()})

    def profile(self, request: m.ProfileRequest) -> Profile:
        """Return a profile's settings."""
        return self._workbench.profiles.get(request.name)

    def save_profile(self, request: m.SaveProfileRequest) -> Profile:
        """Save a profile under a name."""
        profile = self._workbench.profile(request.base).replace(**request.settings)
        self._workbench.profiles.save(request.name, profile, replace=request.replace)
        return profile

    def delete_profile(self, request: m.ProfileRequest) -> Profile:
        """Delete a saved profile, and return what it held."""
        profile = self.profile(request)
        self._workbench.profiles.delete(request.name)
        return profile


OPERATIONS = [name for name in dir(Service) if not name.startswith("_")]
