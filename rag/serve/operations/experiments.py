"""The operations on a shop's live traffic. A search joins in by naming its `visitor`."""

from rag.core.records import CATALOGUE
from rag.serve.messages import experiments as m
from rag.serve.operations.base import Operations, operation


class ExperimentService(Operations):
    """The part of the Service that splits visitors between two profiles."""

    TAG = "search"

    @operation("readonly", "POST /clicks")
    def record_click(self, request: m.OutcomeRequest) -> m.OutcomeRequest:
        """Record that a visitor opened a result. Sent twice, it counts once."""
        self._workbench.experiments.record_outcome(request.search_id, "click", request.record)
        return request

    @operation("readonly", "POST /conversions")
    def record_conversion(self, request: m.OutcomeRequest) -> m.OutcomeRequest:
        """Record that a search led to a purchase, or to whatever counts as success."""
        self._workbench.experiments.record_outcome(request.search_id, "conversion", request.record)
        return request

    @operation("readonly")
    def has_catalogue(self) -> bool:
        """Tell whether the caller has anything that a shop would search."""
        return not set(CATALOGUE).isdisjoint(self._workbench.library.kinds_held())

    @operation("user", "GET /experiments")
    def experiments(self) -> m.ExperimentsReply:
        """Give each side's rates with their intervals, and whether the difference is real."""
        return m.ExperimentsReply(experiments=self._workbench.experiments.results())

    @operation("user", "POST /experiments")
    def start_experiment(self, request: m.StartExperimentRequest) -> m.ExperimentsReply:
        """Begin to split the searches that name a visitor and no profile."""
        self._workbench.experiments.start(**request.model_dump())
        return self.experiments()

    @operation("user", "POST /experiments/stop")
    def stop_experiment(self, request: m.ExperimentRequest) -> m.ExperimentsReply:
        """End a split, and keep its figures."""
        self._workbench.experiments.stop(request.name)
        return self.experiments()

    @operation("user", "DELETE /experiments/{name:path}")
    def delete_experiment(self, request: m.ExperimentRequest) -> m.ExperimentsReply:
        """Delete an experiment with its searches, and list the rest."""
        self._workbench.experiments.delete(request.name)
        return self.experiments()
