"""The sidebar's Model panel. What is chosen there is saved, and holds in every interface."""

from typing import Any

import streamlit as st

from pages.components.text import callback, note, problem, shown_errors, small
from rag.answer.translations import LANGUAGES
from rag.core.config.settings import PLACEHOLDERS
from rag.core.errors import ModelUnavailableError, SettingsError
from rag.serve.messages.system import ResetSettingsRequest, SaveSettingsRequest
from rag.serve.operations import Service
from rag.text.humanize import list_some

_SLIDERS = {
    "temperature": ("Temperature", 0.0, 2.0, 0.05),
    "top_p": ("Top-p", 0.05, 1.0, 0.05),
    "frequency_penalty": ("Frequency penalty", -2.0, 2.0, 0.1),
}
_NUMBERS = {"max_tokens": ("Longest answer, in tokens", 1), "num_ctx": ("Context, in tokens", 512)}

state = st.session_state


def installed_models(service: Service, *chosen: str) -> list[str]:
    """List the server's models, and any others that are chosen; or say why there is no list."""
    try:
        listed = service.models()
    except ModelUnavailableError as error:
        note(str(error))
        return list(dict.fromkeys(filter(None, chosen)))
    installed = [name.removesuffix(":latest") for name in listed.models]
    for name in dict.fromkeys(filter(None, chosen)):
        if name.removesuffix(":latest") not in installed:
            has_ollama = service.settings.llm.api == "ollama"
            lacking = f"{name} is not installed. To add it, run: ollama pull {name}"
            note(lacking if has_ollama else f"The server does not list {name}.", "warning")
    if listed.remote:
        names, hosts = list_some(list(listed.remote)), list_some(sorted({*listed.remote.values()}))
        note(f"With {names}, passages leave this computer for {hosts}.", "warning")
    return list(dict.fromkeys(filter(None, [*chosen, *installed])))


def model_panel(service: Service) -> None:
    """Draw the panel. The models are listed only while it is open."""
    panel = st.sidebar.expander("Model and prompt", key="model_panel", on_change="rerun")
    if panel.open:
        with panel:
            _choose_models(service)
            _choose_understanding(service)
            if st.button("Edit the prompt"):
                _edit_template(service)
            if service.saved_settings().saved.keys() & {"llm", "answer"}:
                request = ResetSettingsRequest(sections=("llm", "answer"))
                st.button(
                    "Go back to config.toml's", on_click=callback(service.reset_settings, request)
                )


def _choose_models(service: Service) -> None:
    llm = service.settings.llm
    names = ["", *installed_models(service, llm.model, llm.planning_model)]
    for key, label, empty in (
        ("model", "Writes the answers", "None: quote instead"),
        ("planning_model", "Rewrites the questions", "The same model"),
    ):
        labels = {name: name or empty for name in names}
        st.selectbox(label, names, format_func=labels.__getitem__, **_bound(service, "llm", key))
    for key, (label, low, high, step) in _SLIDERS.items():
        low = min(low, getattr(llm, key))
        st.slider(label, low, high, step=step, **_bound(service, "llm", key))
    for key, (label, least) in _NUMBERS.items():
        st.number_input(label, least, step=64, **_bound(service, "llm", key))
    st.multiselect(
        "Stop at",
        llm.stop,
        accept_new_options=True,
        placeholder="The model's own stop tokens",
        **_bound(service, "llm", "stop"),
    )


def _choose_understanding(service: Service) -> None:
    answer = service.settings.answer
    languages = {answer.language: answer.language} | {"": "The question's language"} | LANGUAGES
    bound = _bound(service, "answer", "language")
    st.selectbox("Reply in", languages, format_func=languages.__getitem__, **bound)
    st.multiselect(
        "HyDE in these collections",
        sorted({*service.stats().collections, *answer.hyde}),
        placeholder="None",
        help="Also searches with an answer that the model imagines. It suits long-form content.",
        **_bound(service, "answer", "hyde"),
    )
    st.toggle("The model rewrites follow-ups", **_bound(service, "answer", "plan"))
    st.toggle(
        "Recall other conversations",
        help="Similar turns go in the prompt, and are never cited.",
        **_bound(service, "answer", "recall"),
    )


def _bound(service: Service, section: str, setting: str) -> dict[str, Any]:
    key = f"{section}_{setting}"
    value = getattr(getattr(service.settings, section), setting)
    state[key] = list(value) if isinstance(value, tuple) else value

    def save() -> None:
        with shown_errors():
            service.save_settings(SaveSettingsRequest(**{section: {setting: state[key]}}))

    if variable := service.saved_settings().variables.get(f"{section}.{setting}"):
        small(f"{variable} sets this:")
    return {"key": key, "on_change": save, "disabled": bool(variable)}


@st.dialog("The prompt", width="large")
def _edit_template(service: Service) -> None:
    text = st.text_area(
        "Template",
        service.settings.answer.template or service.saved_settings().built_in_template,
        360,
    )
    small(
        "What stands above a line of --- is the system message. These are filled in: "
        f"{', '.join(f'{{{name}}}' for name in PLACEHOLDERS)}. Empty it for the built-in prompt."
    )
    if st.button("Save the prompt", type="primary"):
        try:
            service.save_settings(SaveSettingsRequest(answer={"template": text}))
        except SettingsError as error:
            problem(str(error))
        else:
            st.rerun()
