"""The operations behind the command line and the API, which are both thin skins on this."""

from functools import partial

from rag.core.config.profile import Profile
from rag.evaluate.metrics import checked_metric
from rag.serve import messages as m
from rag.serve.monitoring.events import note_search
from rag.serve.operations.base import route
from rag.serve.operations.chat import ChatService
from rag.serve.operations.graph import GraphService
from rag.serve.operations.library import LibraryService
from rag.serve.operations.review import ReviewService
from rag.serve.operations.system import SystemService


class Service(ChatService, LibraryService, GraphService, ReviewService, SystemService):
    """Each operation takes a request or nothing, and gives a reply."""

    @route("POST /search", "readonly")
    def search(self, request: m.SearchRequest) -> m.SearchReply:
        """Find the passages that bear on a query, with the reasons."""
        options = self._scope(request, top_k=request.top_k, per_document=request.per_document)
        trace = self._workbench.search(request.query, **options)
        note_search(trace)
        own = {name: getattr(trace, name) for name in m.SearchReply.model_fields}
        return m.SearchReply(**own | {"results": [m.Result.of(each) for each in trace.results]})

    @route("POST /evaluate", "user")
    def evaluate(self, request: m.EvaluateRequest) -> m.EvaluateReply:
        """Score a profile on a set of questions, against gates or another profile."""
        minimums = {checked_metric(name): least for name, least in request.minimums.items()}
        metric, options = checked_metric(request.metric), self._scope(request)
        baseline = request.against and self._workbench.profile(request.against)
        questions = self._questions(request.questions)
        run_on = partial(self._workbench.evaluate, questions, on_progress=self._on_progress)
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

    @route("POST /tune", "user")
    def tune(self, request: m.TuneRequest) -> m.TuneReply:
        """Look for better settings on part of the questions, and check them on the rest."""
        profiles = self._workbench.profiles
        name = None if request.save is None else profiles.free_name(request.save)
        options = self._scope(request) | request.model_dump(include={"metric", "trials", "seed"})
        questions = self._questions(request.questions)
        tuning = self._workbench.tune(questions, on_progress=self._on_progress, **options)
        return m.TuneReply(
            **{key: getattr(tuning, key) for key in ("profile", "verdict", "trials", "seconds")},
            changes=tuning.profile.changes_from(tuning.start),
            tuned_on=m.Compared.of(tuning.tuned_on),
            held_out=m.Compared.of(tuning.held_out),
            saved=name and profiles.save(name, tuning.profile),
            warnings=tuning.warnings,
        )

    @route("GET /profiles", "readonly")
    def profiles(self) -> m.ProfilesReply:
        """List the built-in and the saved profiles."""
        profiles = self._workbench.profiles
        return m.ProfilesReply(profiles={name: profiles.get(name) for name in profiles.names()})

    @route("GET /profiles/{name:path}", "readonly")
    def profile(self, request: m.ProfileRequest) -> Profile:
        """Return a profile's settings."""
        return self._workbench.profiles.get(request.name)

    @route("POST /profiles", "user")
    def save_profile(self, request: m.SaveProfileRequest) -> Profile:
        """Save a profile under a name."""
        profile = self._workbench.profile(request.base).replace(**request.settings)
        if "shared_file" in request.settings:
            self._caller.reach_shared(profile, self._workbench.settings)
        self._workbench.profiles.save(request.name, profile, replace=request.replace)
        return profile

    @route("DELETE /profiles/{name:path}", "user")
    def delete_profile(self, request: m.ProfileRequest) -> Profile:
        """Delete a saved profile, and return what it held."""
        profile = self.profile(request)
        self._workbench.profiles.delete(request.name)
        return profile

    def _questions(self, source: str) -> str:
        is_saved = source in self._workbench.question_sets.names()
        return source if is_saved else self._caller.reach(source)
