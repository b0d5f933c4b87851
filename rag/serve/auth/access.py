"""Who is calling, and what that lets them do."""

import os
from dataclasses import dataclass
from pathlib import Path

from rag.core.config.paths import expanded, located
from rag.core.config.profile import Profile
from rag.core.config.server import ROLES, Role
from rag.core.config.settings import Settings
from rag.core.errors import ForbiddenError, ReadOnlyError
from rag.core.jobs import BACK_UP, SWITCH_MODEL, Job, Task


@dataclass(frozen=True)
class Caller:
    """A role, and the `folders` that any path must lie in; None lets it lie anywhere.

    One who came with a key has its `name` and the `digest` that it is stored under.
    """

    role: Role
    folders: tuple[str, ...] | None = None
    name: str = ""
    digest: str = ""

    def has(self, role: Role) -> bool:
        """Tell whether the caller may do all that a role may."""
        return ROLES.index(self.role) >= ROLES.index(role)

    def may_control(self, job: Job) -> bool:
        """Tell whether the caller may cancel or retry a job."""
        return self.has(role_to_control(job))

    def require(self, role: Role) -> None:
        """Refuse a caller who has less than a role."""
        if not self.has(role):
            raise ForbiddenError(f"That needs the role {role}, and this key has {self.role}.")

    def require_writer(self, role: Role, *, read_only: bool) -> None:
        """Refuse a change before its work begins: for too low a role, or on a replica."""
        self.require(role)
        if read_only:
            raise ReadOnlyError("This server is read-only. Send that to the writer.")

    def checked_path(self, path: str, *also: Path) -> str:
        """Return a path, unless it leads out of the folders, through a link or otherwise."""
        if self.folders is None:
            return path
        try:
            real = Path(os.path.realpath(located(path)))
        except (OSError, ValueError, RuntimeError):
            real = Path()
        if not any(real.is_relative_to(folder) for folder in [*map(Path, self.folders), *also]):
            raise ForbiddenError(
                f"{path} lies outside the folders that this server may use. Name its folder "
                "under server.folders in config.toml, or upload a document instead."
            )
        return path

    def check_shared_file(self, profile: Profile, settings: Settings) -> None:
        """Refuse a profile whose shared file lies outside the folders."""
        if profile.shared_file:
            self.checked_path(str(settings.store.path.parent / expanded(profile.shared_file)))

    def checked_ingest(self, task: Task) -> Task:
        """Return an ingest, unless a file that it found links out of the folders."""
        for item in task.items:
            if path := item.detail["path"]:
                self.checked_path(path)
        return task


# Whoever can open the database file: the command line, and the pages where there is no login.
OWNER = Caller("admin")


def role_to_control(job: Job) -> Role:
    """Return the least role that may cancel or retry a job: the one that may start it."""
    return "admin" if job.name in (SWITCH_MODEL, BACK_UP) else "user"
