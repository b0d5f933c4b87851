"""Settings that are saved in the database, and the changes to settings that one call makes.

From weakest to strongest: the defaults, config.toml, the saved settings, a THROUGHLINE_* variable,
and a flag or a field of the request.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from rag.core.config.settings import SavedSection, Settings, setting_variables
from rag.core.errors import SettingsError
from store.database import Database
from store.key_value import OWN_PREFERENCES

_SECTIONS = get_args(SavedSection)
_NAME = "chat"


def apply_overrides(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Apply changes such as {"llm": {"model": "gemma3"}}. The other sections cannot change."""
    if others := sorted(set(changes) - set(_SECTIONS)):
        raise SettingsError(f"Only {', '.join(_SECTIONS)} can be changed here, not {others[0]}.")
    return settings.replace(**changes) if changes else settings


@dataclass(frozen=True)
class Preferences:
    """The saved settings. Every operation applies them; `Workbench.ask` only if passed them."""

    _database: Database
    _settings: Settings

    def changes(self) -> dict[str, Any]:
        """Return the saved values by section, less those that a variable overrides."""
        variables = setting_variables()
        in_force = {
            section: {key: each for key, each in values.items() if (section, key) not in variables}
            for section, values in self._read().items()
        }
        return {section: values for section, values in in_force.items() if values}

    def variables(self) -> dict[str, str]:
        """Name the variables that override saved values, by settings such as "llm.model"."""
        return {
            f"{section}.{key}": variable
            for (section, key), variable in setting_variables().items()
            if section in _SECTIONS
        }

    def applied(self) -> Settings:
        """Return the settings with the saved values laid over them."""
        return apply_overrides(self._settings, self.changes())

    def save(self, changes: Mapping[str, Any]) -> None:
        """Save some values. One that equals config.toml's is dropped, and follows that file again.

        Args:
            changes: Values by section, such as {"llm": {"model": "gemma3"}}.

        Raises:
            SettingsError: A value is wrong, or would have no effect because a variable sets it.
        """
        if "api_key" in changes.get("llm", ()):
            raise SettingsError("llm.api_key is never saved. Set THROUGHLINE_LLM__API_KEY.")
        wanted = apply_overrides(self.applied(), changes).model_dump(mode="json")
        configured = self._settings.model_dump(mode="json")
        saved, variables = self._read(), setting_variables()
        for section, values in changes.items():
            for key in values:
                differs = wanted[section][key] != configured[section][key]
                if variable := variables.get((section, key)):
                    if differs:
                        raise SettingsError(
                            f"{section}.{key} is set by {variable}. Unset that variable first."
                        )
                elif differs:
                    saved.setdefault(section, {})[key] = wanted[section][key]
                else:
                    saved.get(section, {}).pop(key, None)
        self._write(saved)

    def reset(self, *sections: str) -> None:
        """Forget the saved values of some sections, or of all."""
        forgotten = sections or _SECTIONS
        self._write({name: each for name, each in self._read().items() if name not in forgotten})

    def _read(self) -> dict[str, dict[str, Any]]:
        with self._database.read() as cursor:
            return dict(json.loads(OWN_PREFERENCES.get(cursor, _NAME) or "{}"))

    def _write(self, saved: Mapping[str, Mapping[str, Any]]) -> None:
        with self._database.record() as cursor:
            OWN_PREFERENCES.put(cursor, _NAME, json.dumps(saved))
