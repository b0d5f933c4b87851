"""Where the app, its settings and its data live, in a checkout and in an installed wheel."""

import os
from pathlib import Path

from platformdirs import user_config_path, user_data_path

_PACKAGE = Path(__file__).resolve().parents[2]
_INSTALLED = (_PACKAGE / "_app").is_dir()

APP_FOLDER = _PACKAGE / "_app" if _INSTALLED else _PACKAGE.parent
DEMO_FOLDER = APP_FOLDER / "data" / "demo"


def default_database() -> Path:
    """Return data/throughline.duckdb in a checkout, or else a file in the user's data folder."""
    folder = user_data_path("throughline", appauthor=False) if _INSTALLED else APP_FOLDER / "data"
    return folder / "throughline.duckdb"


def config_files() -> list[Path]:
    """List the config.toml in the working folder and that in the checkout or config folder."""
    home = user_config_path("throughline", appauthor=False) if _INSTALLED else APP_FOLDER
    return [path for folder in (Path.cwd(), home) if (path := folder / "config.toml").is_file()]


def expanded(path: str | Path) -> Path:
    """Expand a leading ~. Unlike Path.expanduser, leave a name such as ~draft.txt as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def located(path: str | Path) -> Path:
    """Return the absolute path that identifies a file. A symlink to a file is not resolved."""
    path = expanded(path)
    # Path.is_dir raises on a name that is too long.
    return path.resolve() if os.path.isdir(path) else path.parent.resolve() / path.name  # noqa: PTH112
