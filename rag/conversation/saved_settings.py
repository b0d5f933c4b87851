"""Changes to some sections of the settings: of one call, and those saved in the app."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rag.core.config.settings import Settings
from rag.core.config.validation import deep_merge
from rag.core.errors import SettingsError
from store.database import Database
from store.key_value import PREFERENCES

_SECTIONS = ("llm", "answer", "desk", "alerts")
_NAME = "chat"


def apply_overrides(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Apply changes such as {"llm": {"model": "gemma3"}}. The other sections cannot change."""
    if others := sorted(set(changes) - set(_SECTIONS)):
        raise SettingsError(f"Only {', '.join(_SECTIONS)} can be changed here, not {others[0]}.")
    return settings.replace(**changes) if changes else settings


@dataclass(frozen=True)
class Preferences:
    """What was chosen in the app. It applies where it is passed to `ask`."""

    _database: Database
    _settings: Settings

    def changes(self) -> dict[str, Any]:
        """Return what differs from the settings."""
        with self._database.read() as cursor:
            return dict(json.loads(PREFERENCES.get(cursor, _NAME) or "{}"))

    def applied(self) -> Settings:
        """Return the settings with those changes."""
        return apply_overrides(self._settings, self.changes())

    def save(self, changes: Mapping[str, Any]) -> None:
        """Add changes. A value that is the settings' own follows them from then on."""
        wanted = apply_overrides(self._settings, deep_merge(self.changes(), changes)).model_dump(
            mode="json"
        )
        own = self._settings.model_dump(mode="json")
        differing = {
            name: {key: value for key, value in wanted[name].items() if value != own[name][key]}
            for name in _SECTIONS
        }
        with self._database.record() as cursor:
            PREFERENCES.put(cursor, _NAME, json.dumps({n: x for n, x in differing.items() if x}))

    def reset(self, *sections: str) -> None:
        """Go back to the settings, in some sections or in all."""
        kept = {n: values for n, values in self.changes().items() if n not in (sections or [n])}
        with self._database.record() as cursor:
            PREFERENCES.put(cursor, _NAME, json.dumps(kept))
