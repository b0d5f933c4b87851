"""The settings of a server, and who may do what on it. config.toml explains each value."""

from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from rag.core.config.paths import expanded
from rag.core.config.profile import Share
from rag.core.config.validation import Address, Listed, SettingsSection
from rag.core.times import Moment

Role = Literal["readonly", "user", "admin"]  # each may do all that the ones before it may
ROLES: tuple[Role, ...] = get_args(Role)
SHORTEST_SECRET = 32


@dataclass(frozen=True)
class ApiKey:
    """What is known of a key. The key itself is shown once, and only its hash is stored.

    It is limited to some `collections`, or to those of a `merchant`, or to neither. One that
    `sees_earlier` conversations is from before those had authors.
    """

    name: str
    role: Role
    created_at: Moment
    collections: tuple[str, ...] | None = None
    merchant: str = ""
    sees_earlier: bool = True


class ServerSettings(SettingsSection):
    """Sign-in, CORS, rate limits, and the folders that requests may name."""

    login: bool = False
    cors: Listed = ()
    folders: Listed = ()
    requests_per_minute: int = Field(600, ge=0)
    token_minutes: float = Field(15, gt=0, le=60 * 24)
    session_hours: float = Field(12, gt=0, le=24 * 90)
    secret: SecretStr = SecretStr("")
    max_request_mb: float = Field(250, gt=0)
    public_url: Address = ""
    key_file: str = ""

    @field_validator("cors")
    @classmethod
    def _are_origins(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        parts = [urlsplit(each.lower().rstrip("/")) for each in origins]
        if any(p.scheme not in ("http", "https") or not p.hostname or p.path for p in parts):
            raise ValueError("each should be an origin such as https://shop.example")
        return tuple(each.geturl() for each in parts)

    @field_validator("folders")
    @classmethod
    def _absolute(cls, folders: tuple[str, ...]) -> tuple[str, ...]:
        if not all(expanded(each).is_absolute() for each in folders):
            raise ValueError("each should be a full path")
        return tuple(str(expanded(each).resolve()) for each in folders)


class LogSettings(SettingsSection):
    """What a server logs of its requests, and where it sends their spans."""

    level: Literal["debug", "info", "warning", "error"] = "info"
    text: bool = False
    otlp_endpoint: str = Field("", pattern=r"^(https?://\S+)?$")


class AlertSettings(SettingsSection):
    """The levels at which the System page warns."""

    search_p95_ms: float = Field(500, gt=0)
    answer_p95_seconds: float = Field(60, gt=0)
    error_rate: Share = 0.05
    satisfaction: Share = 0.7
    free_disk_gb: float = Field(2, ge=0)
    backup_days: float = Field(2, gt=0)
