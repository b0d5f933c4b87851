"""What the operations on live traffic take and give. Scripts depend on these keys."""

from pydantic import BaseModel, Field

from rag.evaluate.live.experiments import ExperimentResult
from rag.serve.messages import Request


class OutcomeRequest(Request):
    """Name a visitor's search by its `search_id`, and perhaps the record that they chose."""

    search_id: str = Field(max_length=64)
    record: str = Field("", max_length=500, coerce_numbers_to_str=True)


class ExperimentRequest(Request):
    """Name an experiment."""

    name: str


class StartExperimentRequest(ExperimentRequest):
    """Give a `share` of the visitors profile `b`, and the others profile `a`."""

    a: str
    b: str
    share: float = Field(0.5, gt=0, lt=1)


class ExperimentsReply(BaseModel):
    """The experiments, the latest first."""

    experiments: list[ExperimentResult]
