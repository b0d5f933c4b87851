"""The base of all settings, and the wording of what is wrong with one."""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from rag.core.errors import SettingsError

_LONGEST_NAME = 80


def _from_a_variable(value: Any) -> Any:
    """Read a list as a variable gives it: in JSON, or with commas between the items."""
    if not isinstance(value, str):
        return value
    if value.startswith("["):
        return json.loads(value)
    return [item.strip() for item in value.split(",") if item.strip()]


Listed = Annotated[tuple[str, ...], BeforeValidator(_from_a_variable)]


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

    def replace(self, **changes: Any) -> Self:
        """Return a checked copy with some values changed; a dict changes part of a section."""
        return self.checked(deep_merge(self.model_dump(), changes))


def checked_name(name: str, kind: str) -> str:
    """Return a name that a user gave to something, trimmed, or say what is wrong with it."""
    if not (name := name.strip()) or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise SettingsError(
            f"A {kind} needs a name of 1 to {_LONGEST_NAME} characters on one line."
        )
    return name


def deep_merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Lay nested changes over nested values."""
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
    return f"{name} cannot be {value if len(value) < _LONGEST_NAME else 'that'}: {reason}."
