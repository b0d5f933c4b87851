"""The base class of all settings, and readable messages for their validation errors."""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from rag.core.errors import SettingsError

_MAX_NAME_LENGTH = 80


def _parse_list(value: Any) -> Any:
    """Parse a list from an environment variable: JSON, or comma-separated."""
    if not isinstance(value, str):
        return value
    if value.startswith("["):
        return json.loads(value)
    return [item.strip() for item in value.split(",") if item.strip()]


Listed = Annotated[tuple[str, ...], BeforeValidator(_parse_list)]

Address = Annotated[
    str, Field(pattern=r"^(https?://[^\s/]+\S*)?$"), AfterValidator(lambda url: url.rstrip("/"))
]


class SettingsSection(BaseModel):
    """A frozen group of settings that accepts no unknown key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, values: Mapping[str, Any], *, origin: str = "") -> Self:
        """Build from plain values, or raise a SettingsError that names each wrong one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = " ".join(_describe(cls, problem) for problem in error.errors())
            raise SettingsError(f"{origin}: {problems}" if origin else problems) from None

    def replace(self, **changes: object) -> Self:
        """Return a validated copy with some values changed.

        Args:
            **changes: New values by field name. A dict changes part of a section, as in
                `replace(llm={"model": ""})`.

        Returns:
            The copy.

        Raises:
            SettingsError: A name is unknown or a value is invalid.
        """
        return self.checked(deep_merge(self.model_dump(), changes))


def checked_name(name: str, kind: str) -> str:
    """Return a name that a user gave to something, trimmed, or say what is wrong with it."""
    if not (name := name.strip()) or not name.isprintable() or len(name) > _MAX_NAME_LENGTH:
        raise SettingsError(
            f"The {kind} needs a name of 1 to {_MAX_NAME_LENGTH} characters on one line."
        )
    return name


def deep_merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested dicts. Values in `changes` win."""
    result = dict(base)
    for key, value in changes.items():
        both_nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = deep_merge(base[key], value) if both_nested else value
    return result


def _describe(model: Any, problem: Mapping[str, Any]) -> str:
    path = [str(part) for part in problem["loc"]]
    name = ".".join(path)
    if problem["type"] == "extra_forbidden":
        for section in path[:-1]:
            model = model.model_fields[section].annotation
        close = get_close_matches(path[-1], model.model_fields, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Use {', '.join(model.model_fields)}."
        return f"{name} is not a setting. {hint}"
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if isinstance(problem["input"], Mapping):
        return f"{name}: {reason}." if name else f"{reason}."
    value = repr(problem["input"])
    is_shown = len(value) < _MAX_NAME_LENGTH and not name.endswith(("api_key", "secret"))
    return f"{name} cannot be {value if is_shown else 'that'}: {reason}."
