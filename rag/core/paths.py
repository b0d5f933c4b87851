"""Where the app, its settings and its data live, in a checkout and in an installed wheel."""

from pathlib import Path

from platformdirs import user_config_path, user_data_path

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = (_PACKAGE / "_app").is_dir()

APP_FOLDER = _PACKAGE / "_app" if _INSTALLED else _PACKAGE.parent
DEMO_FOLDER = APP_FOLDER / "data" / "demo"


def default_database() -> Path:
    """Return data/throughline.duckdb in a checkout, or its like in the user's data folder."""
    folder = user_data_path("throughline", appauthor=False) if _INSTALLED else APP_FOLDER / "data"
    return folder / "throughline.duckdb"


def default_config() -> Path | None:
    """Find config.toml in the working folder, else in the checkout or the user's config folder."""
    home = user_config_path("throughline", appauthor=False) if _INSTALLED else APP_FOLDER
    candidates = (folder / "config.toml" for folder in (Path.cwd(), home))
    return next((path for path in candidates if path.is_file()), None)
