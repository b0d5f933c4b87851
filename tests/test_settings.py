import re
import subprocess
import sys
import tomllib

import pytest

import rag
from rag import Profile, Settings, SettingsError
from tests.helpers.files import write
from tests.helpers.needs import ROOT


def test_the_shipped_config_states_the_defaults():
    assert Settings.checked(tomllib.loads((ROOT / "config.toml").read_text())) == Settings()


def test_the_shipped_config_names_every_setting():
    text = (ROOT / "config.toml").read_text()
    for section, values in Settings().model_dump().items():
        body = text.split(f"[{section}]\n")[1].split("\n[")[0]
        assert set(re.findall(r"^(?:# )?(\w+) = ", body, re.MULTILINE)) == set(values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[search]\ntop_kk = 3", "search.top_kk is not a setting. Did you mean top_k?"),
        ("[serach]\ntop_k = 3", "serach is not a setting. Did you mean search?"),
        ("[search]\ntop_k = 0", "search.top_k cannot be 0"),
        ("[vectors]\nindex = 'fast'", "vectors.index cannot be 'fast'"),
        ("[llm]\nbase_url = 'localhost:11434'", "llm.base_url cannot be 'localhost:11434'"),
        ("[search]\ndense_weight = 0\nbm25_weight = 0\ngraph_weight = 0", "must be above 0"),
        ("[search", "not valid TOML"),
    ],
)
def test_a_wrong_key_or_value_is_named(tmp_path, text, message):
    with pytest.raises(SettingsError, match=re.escape(message)) as caught:
        Settings.load(write(tmp_path, "mine.toml", text))
    assert "mine.toml" in str(caught.value)


def test_variables_override_the_file_and_arguments_override_both(tmp_path, monkeypatch):
    config = write(
        tmp_path, "c.toml", "\ufeff[search]\ntop_k = 3\nrrf_k = 9\n[store]\npath = 'a.db'"
    )
    assert Settings.load(config).store.path == tmp_path / "a.db"
    monkeypatch.setenv("THROUGHLINE_SEARCH__TOP_K", "7")
    monkeypatch.setenv("THROUGHLINE_STORE__PATH", str(tmp_path / "b.db"))
    settings = Settings.load(config, db=tmp_path / "c.db")
    assert (settings.search.top_k, settings.search.rrf_k) == (7, 9)
    assert settings.store.path == tmp_path / "c.db"


def test_a_wrong_variable_is_named(monkeypatch):
    monkeypatch.setenv("THROUGHLINE_LLM__TIMEOUT", "soon")
    with pytest.raises(SettingsError, match=r"THROUGHLINE_LLM__TIMEOUT: llm\.timeout"):
        Settings.load()


def test_a_changed_profile_is_checked():
    with pytest.raises(SettingsError, match="floor cannot be 2"):
        Profile().replace(floor=2)


def test_the_public_names_exist_and_load_lazily():
    assert all(getattr(rag, name).__name__ == name for name in rag.__all__)
    check = "import rag, sys; assert not {'duckdb', 'numpy', 'pydantic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_another_programs_config_in_the_working_folder_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.delenv("THROUGHLINE_CONFIG")
    monkeypatch.chdir(write(tmp_path, "config.toml", 'baseURL = "/"\n[params]\nx = 1').parent)
    assert Settings.load() == Settings()
    write(tmp_path, "config.toml", "[serch]\ntop_k = 1")
    with pytest.raises(SettingsError, match="Did you mean search"):
        Settings.load()
