"""A model's files: from disk if they are all there, and else from the model hub."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from rag.core.errors import ModelUnavailableError

# These libraries read their switches on import, and every import of them comes after this.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads crawl beside other work

_WEIGHTS = (".safetensors", ".bin")
_FOR_TORCH = (*_WEIGHTS, ".json", ".txt", ".model")
_OTHER_RUNTIMES = ("onnx/", "openvino/", "coreml/")
# Without one of these a model still loads, and silently gives other results.
_SETTINGS_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json")
EMBEDDER_SETTINGS_FILES = (
    *_SETTINGS_FILES,
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)


@dataclass(frozen=True)
class ModelFiles:
    """The files that a model needs. `name` is a folder, or a repository on the hub.

    Attributes:
        revision: A commit. With none, that which is in the cache, or else the latest.
        only: The files, where they are known. Otherwise all that torch would read.
        settings_files: Those to look for, where the cache has no listing of the repository.
    """

    name: str
    revision: str = ""
    only: tuple[str, ...] = ()
    settings_files: tuple[str, ...] = _SETTINGS_FILES

    def on_disk(self) -> Path | None:
        """Return their folder, if it is whole."""
        if Path(self.name).is_dir():
            files = Path(self.name).rglob("*")
            return Path(self.name) if any(x.suffix in (*_WEIGHTS, ".onnx") for x in files) else None
        folder = self._snapshot()
        return folder if folder and self._is_whole(folder) else None

    def folder(self) -> Path:
        """Return their folder, after downloading what it lacks."""
        if folder := self.on_disk():
            return folder
        self.require_downloadable()
        from huggingface_hub import list_repo_files, snapshot_download

        begun = self._snapshot()  # its vectors may be in use, so that revision is finished
        revision = self.revision or (begun.name if begun else None)
        with loading(f"{self.name} at {self.revision}" if self.revision else self.name):
            wanted = self.only or _for_torch(list_repo_files(self.name, revision=revision))
            folder = Path(snapshot_download(self.name, revision=revision, allow_patterns=[*wanted]))
            if lacking := [each for each in wanted if not (folder / each).is_file()]:
                raise OSError(f"{lacking[0]} is not on disk, and could not be downloaded")
        return folder

    def require_downloadable(self) -> None:
        """Raise if the name is a folder's. It is for files that are not on disk."""
        if Path(self.name).is_dir():
            raise ModelUnavailableError(f"The model folder {self.name} has no weights.")
        if Path(self.name).is_absolute():
            raise ModelUnavailableError(f"The model folder {self.name} does not exist.")

    def revision_of(self, folder: Path) -> str:
        """Identify the weights: by their commit, or in a user's own folder by their hash."""
        if folder != Path(self.name):
            return folder.name
        digest = hashlib.sha256()
        for weights in sorted(each for each in folder.rglob("*") if each.suffix in _WEIGHTS):
            with weights.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:40]

    def _snapshot(self) -> Path | None:
        """Find the revision's folder in the cache, however little it holds."""
        for name in self.only or ("model.safetensors", *self.settings_files):
            if isinstance(path := self._cached(name), str):
                return Path(path).parents[name.count("/")]
        return None

    def _is_whole(self, folder: Path) -> bool:
        if self.only:
            return all((folder / each).is_file() for each in self.only)
        from huggingface_hub import get_cached_repo_tree
        from huggingface_hub.errors import CachedRepoTreeNotFoundError

        try:
            listed = [each.path for each in get_cached_repo_tree(self.name, revision=folder.name)]
        except CachedRepoTreeNotFoundError:  # it was filled a file at a time
            has_weights = any(each.suffix in _WEIGHTS for each in folder.iterdir())
            has_parts = (folder / "1_Pooling").is_dir() or "modules.json" not in self.settings_files
            return has_weights and has_parts and all(map(self._cached, self.settings_files))
        return all((folder / each).is_file() for each in _for_torch(listed))

    def _cached(self, name: str) -> Any:
        """Return a file's path, or a mark that the repository has no such file, or None."""
        from huggingface_hub import try_to_load_from_cache

        with suppress(ValueError):  # no hub has a model of such a name
            return try_to_load_from_cache(self.name, name, revision=self.revision or None)
        return None


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Explain whatever goes wrong while a model is downloaded or loaded."""
    try:
        yield
    except ModelUnavailableError:
        raise
    except Exception as error:  # each library has errors of its own for a missing or broken model
        reason = str(error).strip().split("\n")[0]
        raise ModelUnavailableError(
            f"Cannot load the model {name}: {reason.rstrip('.')}. Check its name and the device "
            "setting; the first use needs the internet, or name a local folder instead."
        ) from error


def _for_torch(names: Sequence[str]) -> list[str]:
    """Choose among a repository's files. Where weights are in both formats, safetensors do."""
    paths = [PurePosixPath(each) for each in names if not each.startswith(_OTHER_RUNTIMES)]
    safe = {each.parent for each in paths if each.suffix == ".safetensors"}
    return [
        str(each)
        for each in paths
        if each.suffix in _FOR_TORCH and not (each.suffix == ".bin" and each.parent in safe)
    ]
