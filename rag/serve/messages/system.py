"""What the operator's operations take and give. Scripts depend on these keys."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from rag.core.config.settings import SavedSection
from rag.core.documents import Progress
from rag.core.times import Moment
from rag.serve.messages import Request


class HealthReply(BaseModel):
    """That the server is up. An admin also gets its file, a fingerprint of its settings, and how
    far any long request has come.
    """

    status: str = "ok"
    database: str = ""
    settings: dict[str, str] = {}
    progress: Progress | None = None


@dataclass(frozen=True)
class Finding:
    """One part's state, with any remedy. `warning` marks what Throughline can work without."""

    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str


class Latency(BaseModel):
    """Percentiles, in milliseconds, of `count` times."""

    count: int
    p50: float
    p95: float
    p99: float


class Fault(BaseModel):
    """A request that ended in an error."""

    at: Moment
    request_id: str
    operation: str
    type: str


class Traffic(BaseModel):
    """The latest requests: `rejected` for the caller's mistake, `failed` for the server's."""

    since: Moment
    requests: int
    rejected: int
    failed: int
    searches: int
    cache_hits: int
    operations: dict[str, Latency]
    stages: dict[str, Latency]
    layers: dict[str, int]
    topics: dict[str, int]
    errors: list[Fault]


class Satisfaction(BaseModel):
    """All thumbs so far."""

    up: int
    down: int


class SystemRequest(Request):
    """To be `thorough` is to run each model, and download it if need be."""

    thorough: bool = False


class SystemReply(BaseModel):
    """Each part's state, the requests if a server is running, and what needs looking at."""

    checks: list[Finding]
    traffic: Traffic | None
    satisfaction: Satisfaction
    warnings: list[str]


class ModelsReply(BaseModel):
    """The server's chat models. `remote` has the host of each that runs outside this network."""

    models: list[str]
    remote: dict[str, str] = {}


class SaveSettingsRequest(Request):
    """Values to save, under the names that config.toml has for them."""

    llm: dict[str, Any] = Field(default_factory=dict)
    answer: dict[str, Any] = Field(default_factory=dict)
    desk: dict[str, Any] = Field(default_factory=dict)
    alerts: dict[str, Any] = Field(default_factory=dict)


class ResetSettingsRequest(Request):
    """The sections whose saved values to forget."""

    sections: tuple[SavedSection, ...] = Field(min_length=1)


class SettingsReply(BaseModel):
    """The `saved` values that are in force, by section.

    `variables` names the environment variable behind each setting that one overrides.
    `built_in_template` is the prompt that an empty `answer.template` stands for.
    """

    saved: dict[str, dict[str, Any]]
    variables: dict[str, str]
    built_in_template: str


class TokenReply(BaseModel):
    """A JWT, and the seconds that it lasts."""

    access_token: str
    token_type: str = "bearer"
    expires_in: int
