"""Errors named for the user's problem. Each message gives the cause and the remedy."""

# How the notices begin that are about the installation, and not about one answer.
NOT_RUNNING, SERVER_NOT_RUNNING = "Ollama is not running", "The model server is not running"
NOT_SET, LEAVING = "No model is set", "Your questions and passages leave this computer"
INSTALLATION_NOTICES = (NOT_RUNNING, SERVER_NOT_RUNNING, NOT_SET, LEAVING)


class ThroughlineError(Exception):
    """Base of every error that Throughline raises on purpose."""


class SettingsError(ThroughlineError):
    """A setting or profile is unknown or has a wrong value."""


class StoreError(ThroughlineError):
    """The database file cannot be opened, read or written."""


class StoreLockedError(StoreError):
    """The database file is already open elsewhere."""


class DiskFullError(StoreError):
    """A disk has no room for what was to be written."""


class WrongPathError(StoreError):
    """What was named is no backup to restore, or would be overwritten."""


class ReadOnlyError(StoreError):
    """The database file is open only to be read."""


class ModelMismatchError(StoreError):
    """The file was embedded with another model than the settings name."""


class ModelUnavailableError(ThroughlineError):
    """A model cannot be downloaded, loaded or reached."""


class UnreadableFileError(ThroughlineError):
    """A document or question file cannot be read."""


class PasswordError(UnreadableFileError):
    """A file needs a password, or another one."""

    @classmethod
    def of(cls, name: str, tried: str | None) -> "PasswordError":
        """Say what a file needs."""
        if tried:
            return cls(f"{name} does not open with that password.")
        return cls(
            f"{name} is password-protected. "
            "Enter its password on the Ingest page, or pass --password."
        )


class VirusScannerError(ThroughlineError):
    """Uploads are to be scanned, and the scanner does not answer."""


class QueryError(ThroughlineError):
    """A question cannot be searched as it stands."""


class SearchError(ThroughlineError):
    """Every lane of a search failed, or one stage did under a strict profile."""


class JobError(ThroughlineError):
    """A job was cancelled, or stands in the way of what was asked."""


class ClusterError(ThroughlineError):
    """A Ray cluster cannot be joined, was lost, or cannot run this code."""


class NotFoundError(ThroughlineError):
    """No document, entity, collection, conversation, question set, run or job has that name."""


class AmbiguousNameError(ThroughlineError):
    """A name fits more than one document."""


class UnauthorisedError(ThroughlineError):
    """A request has no valid key or token, and the server needs one."""


class ForbiddenError(ThroughlineError):
    """A request asks for more than its role, its origin or the allowed folders permit."""


class RateLimitError(ThroughlineError):
    """A key has made too many requests, and may go on in `seconds`."""

    def __init__(self, message: str, seconds: int = 1) -> None:
        super().__init__(message)
        self.seconds = seconds


class PlatformError(ThroughlineError):
    """A chat platform or a provider of sign-in refused a call, or could not be reached."""
