"""Who is calling, and what that lets them do."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rag.core.access import DEFAULT, Viewer
from rag.core.config.paths import expanded, located
from rag.core.config.profile import Profile
from rag.core.config.server import ROLES, Role
from rag.core.config.settings import Settings
from rag.core.errors import ForbiddenError, ReadOnlyError, UnauthorisedError
from rag.core.jobs import BACK_UP, SWITCH_MODEL, Job, Task

if TYPE_CHECKING:
    from rag.workbench import Workbench


@dataclass(frozen=True)
class Caller:
    """A role, and the `folders` that any path must lie in; None lets it lie anywhere.

    A key or a person has a `name`, and the `digest` that they are stored under. They may be limited
    to some `collections` or to a `merchant`. One who `is_signed_in` is using the pages.
    """

    role: Role
    folders: tuple[str, ...] | None = None
    name: str = ""
    digest: str = ""
    collections: tuple[str, ...] | None = None
    merchant: str = ""
    sees_earlier: bool = True
    is_signed_in: bool = False

    @property
    def is_limited(self) -> bool:
        """Whether they were granted only some collections, or a merchant's."""
        return bool(self.merchant) or self.collections is not None

    def view_of(self, workbench: "Workbench") -> "Workbench":
        """Return the part of a workbench that they see."""
        if self.has("admin"):
            return workbench.seen_by(Viewer(self.digest))
        viewer = workbench.merchants.viewer(
            self.merchant, self.collections, author=self.digest, sees_earlier=self.sees_earlier
        )
        return workbench.seen_by(viewer)

    def merchant_named(self, name: str) -> str:
        """Return the merchant that a request names, or their own. Only an admin names another."""
        own = self.merchant or DEFAULT
        if name not in ("", own) and not self.has("admin"):
            raise ForbiddenError(f"That needs the role admin, since your merchant is {own}.")
        return name or own

    def has(self, role: Role) -> bool:
        """Tell whether the caller may do all that a role may."""
        return ROLES.index(self.role) >= ROLES.index(role)

    def may_control(self, job: Job) -> bool:
        """Tell whether the caller may cancel or retry a job."""
        return self.has(role_to_control(job))

    def require(self, role: Role) -> None:
        """Refuse a caller who has less than a role."""
        if not self.has(role):
            raise ForbiddenError(f"That needs the role {role}, and yours is {self.role}.")

    def require_writer(self, role: Role, *, read_only: bool) -> None:
        """Refuse a change before its work begins: for too low a role, or on a replica."""
        self.require(role)
        if read_only:
            raise ReadOnlyError("This server is read-only. Send that to the writer.")

    def checked_path(self, path: str, *also: Path) -> str:
        """Return a path, unless it leads out of the folders, through a link or otherwise."""
        if self.folders is None:
            return path
        if self.is_limited:  # the server's folders may hold anybody's documents
            raise ForbiddenError("Your access has no folders on the server. Upload files instead.")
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


def caller_of(workbench: "Workbench", digest: str, folders: tuple[str, ...]) -> Caller:
    """Return the key with a hash, or the person with an id, as they are now granted."""
    key = workbench.keys.find(digest)
    holder = key or workbench.people.find(digest)
    if not (holder and holder.role):
        raise UnauthorisedError("That key is unknown, or has been revoked.")
    grant = holder.collections, holder.merchant, bool(key and key.sees_earlier)
    return Caller(holder.role, folders, holder.name, digest, *grant)


def role_to_control(job: Job) -> Role:
    """Return the least role that may cancel or retry a job: the one that may start it."""
    return "admin" if job.name in (SWITCH_MODEL, BACK_UP) else "user"
