import pytest

from rag import Profile, Settings, SettingsError
from tests.helpers.files import write


def test_a_saved_profile_outlasts_a_restart_and_other_defaults(open_workbench):
    first, mine = open_workbench(), Profile(mmr=0.7, floor_ladder=(0.7, 0.25))
    assert first.profiles.save("  Mine ", mine) == "Mine"
    first.close()
    second = open_workbench(search={"top_k": 9})
    assert (second.profile("Mine"), second.profiles.name_of(mine)) == (mine, "Mine")
    second.profiles.delete("Mine")
    with pytest.raises(SettingsError, match="No profile is named Mine"):
        second.profile("Mine")


def test_nothing_is_replaced_unasked(workbench):
    workbench.profiles.save("mine", Profile(top_k=1))
    for name, message in {"mine": "already", "Default": "built in", " ": "needs a name"}.items():
        with pytest.raises(SettingsError, match=message):
            workbench.profiles.save(name, Profile())
    with pytest.raises(SettingsError, match="cannot be deleted"):
        workbench.profiles.delete("classic")
    workbench.profiles.save("mine", Profile(top_k=2), replace=True)
    assert workbench.profile("mine").top_k == 2


def test_an_exported_profile_is_a_config_file(tmp_path):
    profile = Profile(fusion="rrf", expand=True, floor_ladder=(0.5, 0.25))
    assert Settings.load(write(tmp_path, "c.toml", profile.to_toml())).search == profile
