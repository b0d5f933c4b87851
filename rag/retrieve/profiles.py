"""Named profiles: the built-in ones, and those saved in the file."""

import json
from dataclasses import dataclass

from rag.core.access import Viewer
from rag.core.config.profile import BUILT_IN, Profile
from rag.core.config.validation import checked_name
from rag.core.errors import ForbiddenError, SettingsError
from rag.text.encoding import clean
from store.database import Database
from store.key_value import OWN_PREFERENCES, PROFILES

_PREFERRED = "profile of the pages"

UNSAVED = "unsaved"


@dataclass(frozen=True)
class Profiles:
    """A saved profile keeps all its values; a built-in one follows [search] in config.toml.

    A team with some collections also has the file's own profiles, unless they name others.
    """

    _database: Database
    _default: Profile

    def names(self) -> list[str]:
        """List the built-in profiles, then the saved ones."""
        return [*BUILT_IN, *self._saved()]

    def get(self, name: str) -> Profile:
        """Return a profile by name."""
        if name in BUILT_IN:
            return self._default.replace(**BUILT_IN[name])
        saved = self._saved().get(clean(name))
        if saved is None:
            raise SettingsError(
                f"No profile is named {name}. There are: {', '.join(self.names())}."
            )
        return Profile.model_validate_json(saved)

    def preferred(self) -> str:
        """Name the profile that the pages start from."""
        with self._database.read() as cursor:
            name = json.loads(OWN_PREFERENCES.get(cursor, _PREFERRED) or "null")
        return str(name) if name in self.names() else "default"

    def prefer(self, name: str) -> None:
        """Have the pages start from a profile."""
        self.get(name)
        with self._database.record() as cursor:
            OWN_PREFERENCES.put(cursor, _PREFERRED, json.dumps(name))

    def resolve(self, profile: Profile | str | None) -> Profile:
        """Return a profile as it is, or by name; None means the settings' own."""
        return profile if isinstance(profile, Profile) else self.get(profile or "default")

    def name_of(self, profile: Profile) -> str:
        """Return the first name of a profile with these values, or else "unsaved"."""

        def ranks_alike(name: str) -> bool:
            return self.get(name).changes_from(profile).keys() <= {"strict"}

        return next((name for name in self.names() if ranks_alike(name)), UNSAVED)

    def free_name(self, name: str, *, replace: bool = False) -> str:
        """Return a name as it would be saved, or say why it cannot be."""
        name = checked_name(name, "profile")
        if name.lower() in (*BUILT_IN, UNSAVED):
            raise SettingsError(f"The name {name} is built in. Choose another.")
        if not replace and name in self.names():
            raise SettingsError(f"There is already a profile {name}. Choose another name.")
        return name

    def save(self, name: str, profile: Profile, *, replace: bool = False) -> str:
        """Save a profile and return its name. One of that name is replaced only on request."""
        with self._database.record() as cursor:
            name = self.free_name(name, replace=replace)
            PROFILES.put(cursor, name, profile.model_dump_json())
        return name

    def delete(self, name: str) -> None:
        """Delete a saved profile. Answers and runs keep the values that they used."""
        if name in BUILT_IN:
            raise SettingsError(f"{name} is built in, and cannot be deleted.")
        self.get(name)
        with self._database.record() as cursor:
            if PROFILES.get(cursor, name) is None:
                raise ForbiddenError(f"The profile {name} is for all teams. Ask an admin.")
            PROFILES.remove(cursor, name)

    def _saved(self) -> dict[str, str]:
        viewer, saved = self._database.viewer, dict[str, str]()
        for database in self._database.with_inherited():
            with database.read() as cursor:
                saved |= PROFILES.items(cursor)
        if not viewer.is_restricted:
            return saved
        profiles = {name: Profile.model_validate_json(each) for name, each in saved.items()}
        return {name: saved[name] for name, each in profiles.items() if is_within(each, viewer)}


def is_within(profile: Profile, viewer: Viewer) -> bool:
    """Tell whether a profile names only collections that someone may read."""
    if profile.shared_file and viewer.collections is not None:
        return False
    named = [profile.private, "" if profile.shared_file else profile.shared]
    return all(map(viewer.may_read, filter(None, named)))
