"""The sidebar's profile and sliders. The profile that they make lasts from page to page."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from pages.components.rules_editor import edit_rules
from pages.components.text import callback, note, problem, small
from pages.shell.access import caller
from rag.core.config.profile import BUILT_IN, Profile
from rag.core.config.validation import checked_name
from rag.core.errors import ForbiddenError, SettingsError
from rag.retrieve.controls import CONTROLS, why_disabled
from rag.retrieve.stages.base import Toggle
from rag.serve.auth.access import OWNER
from rag.serve.messages import ProfileRequest, SaveProfileRequest
from rag.serve.operations import Service
from rag.text.humanize import pluralize

# The groups in their order. One that only a stage's control names comes after these.
_GROUPS = ("Lanes", "Thresholds", "Chains and reranking", "Variety", "Fusion", "Catalogue and desk")
_FUSIONS = {"sum": "Add scores", "rrf": "By rank"}
_PROFILES = (
    "What the sliders start from. **default** follows chains from passage to passage; **classic** "
    "fuses by rank, reranks and varies; **hybrid** is dense and BM25 alone. Those from "
    "**catalogue** on are presets for records."
)

state = st.session_state


def apply_profile(profile: Profile, name: str | None = None) -> None:
    """Move the sliders to a profile. Call it from a widget's callback, or before a rerun."""
    state.profile = profile
    state.profile_name = name or state.get("profile_name", "default")


def apply_setting(setting: str, value: object) -> None:
    """Move one of the sliders."""
    with suppress(SettingsError):  # a slider that was moved just as it was disabled
        apply_profile(state.profile.replace(**{setting: value}))


def profile_sliders(service: Service, idle: Mapping[str, str]) -> Profile:
    """Draw the sliders and return their profile. `idle` says why some do nothing on this page."""
    if "profile" not in state:
        name = service.preferred_profile()
        apply_profile(service.profile(ProfileRequest(name=name)), name)
    profile: Profile = state.profile
    with st.sidebar:
        st.subheader("Retrieval", anchor=False)
        _choose_profile(service, profile)
        _control("top_k", profile, idle)
        declared = (control.group for control in CONTROLS.values() if control.group)
        for title in dict.fromkeys([*_GROUPS, *declared]):
            with st.expander(title, expanded=title == "Lanes"):
                if title == "Fusion":
                    st.radio(
                        "Fuse lanes", _FUSIONS, format_func=_FUSIONS.__getitem__, **_bound("fusion")
                    )
                for setting, control in CONTROLS.items():
                    if control.group == title:
                        _control(setting, profile, idle)
                if title == "Thresholds":
                    _choose_ladder()
                if title == "Catalogue and desk":
                    if st.button(f"Edit the rules ({len(profile.rules)})"):
                        edit_rules(profile, apply_profile)
                    _choose_pair(service, profile)
    return profile


def save_form(service: Service, profile: Profile, key: str, *, suggested: str = "") -> None:
    """Offer to save a profile under a name, and then to use it."""
    with st.form(key, border=False):
        name = st.text_input("Profile name", suggested, max_chars=80)
        replace = st.checkbox("Replace a saved profile of this name")
        if st.form_submit_button("Save profile", type="primary"):
            try:
                _save(service, profile, name, replace=replace)
            except (SettingsError, ForbiddenError) as error:
                problem(str(error))
            else:
                st.rerun()


def _save(service: Service, profile: Profile, name: str, *, replace: bool) -> None:
    profiles = service.profiles().profiles
    base = state.profile_name if state.profile_name in profiles else "default"
    changes = {setting: new for setting, (_, new) in profile.changes_from(profiles[base]).items()}
    request = SaveProfileRequest(name=name, base=base, settings=changes, replace=replace)
    apply_profile(service.save_profile(request), checked_name(name, "profile"))


def _bound(setting: str) -> dict[str, Any]:
    """Tie a widget to the profile. Streamlit would forget its value on a page that lacks it."""
    key = f"knob_{setting}"
    state[key] = getattr(state.profile, setting)
    return {"key": key, "on_change": lambda: apply_setting(setting, state[key])}


def _control(setting: str, profile: Profile, idle: Mapping[str, str]) -> None:
    control, value = CONTROLS[setting], getattr(profile, setting)
    reason = idle.get(setting) or why_disabled(setting, profile)
    options = {"help": control.help, "disabled": bool(reason), **_bound(setting)}
    if isinstance(control, Toggle):
        st.toggle(control.label, **options)
    else:
        low, high = min(control.low, value), max(control.high, value)
        st.slider(control.label, low, high, step=control.step, **options)
    if reason:
        small(reason)


def _choose_ladder() -> None:
    floors = sorted({0.85, 0.7, 0.5, 0.25, 0.1, 0.0, *state.profile.floor_ladder}, reverse=True)
    state.ladder = list(state.profile.floor_ladder)
    st.multiselect(
        "Ladder of floors",
        floors,
        key="ladder",
        on_change=lambda: apply_setting("floor_ladder", sorted(state.ladder, reverse=True)),
        placeholder="None",
    )


def _choose_pair(service: Service, profile: Profile) -> None:
    for setting, label in (("private", "Private collection"), ("shared", "Shared collection")):
        names = list(dict.fromkeys(["", getattr(profile, setting), *service.collection_kinds()]))
        options = {"accept_new_options": setting == "shared", **_bound(setting)}
        st.selectbox(label, names, format_func=lambda name: name or "None", **options)
    options = {"disabled": caller() is not OWNER, **_bound("shared_file")}
    st.text_input("The shared one is in this file", placeholder="This one", **options)


def _choose_profile(service: Service, profile: Profile) -> None:
    profiles = service.profiles().profiles

    def load(name: str) -> None:
        apply_profile(profiles[name], name)

    def delete(name: str) -> None:
        service.delete_profile(ProfileRequest(name=name))
        apply_profile(profile, "default")

    names = list(profiles)
    name = state.chosen_profile = state.profile_name if state.profile_name in names else "default"
    st.selectbox(
        "Profile",
        names,
        key="chosen_profile",
        on_change=lambda: load(state.chosen_profile),
        help=_PROFILES,
    )
    changed = len(profile.changes_from(profiles[name]))
    with st.container(horizontal=True, gap="small"):
        st.button("Reset", on_click=load, args=[name], disabled=not changed)
        with st.popover("Save"):
            save_form(service, profile, "save", suggested="" if name in BUILT_IN else name)
        with st.popover("More"):
            st.download_button("Export as config.toml", profile.to_toml(), "config.toml")
            if name not in BUILT_IN:
                st.button("Delete this profile", on_click=callback(delete, name))
    # The slot is always there, or the groups below would move and fold shut.
    with st.container():
        if changed:
            note(f"{pluralize(changed, 'setting')} changed, not saved.")
        elif name != service.preferred_profile():
            prefer = callback(service.prefer_profile, name)
            st.button("Use as default", help="The pages start from it.", on_click=prefer)
