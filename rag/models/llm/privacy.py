"""Telling whether a model runs on this computer or its network."""

import time
from contextlib import suppress
from ipaddress import ip_address
from socket import getaddrinfo
from urllib.parse import urlsplit

from cachetools.func import ttl_cache

from rag.core.config.settings import LlmSettings
from rag.core.errors import LEAVING, ModelUnavailableError
from rag.models.llm.backends import server_for

_SECONDS = 30  # every page asks, each time that it is drawn
_LATELY_SECONDS = 600
_PRIVATE_DOMAINS = (".local", ".localhost", ".lan", ".internal", ".home.arpa")
_CLOUD_TAGS = (":cloud", "-cloud")  # Ollama runs such a model elsewhere even if it was not pulled

_last_used: dict[str, float] = {}  # by model


def note_use(model: str) -> None:
    """Note that a model was sent something, since a job may name one that no setting does."""
    _last_used[model] = time.monotonic()


def used_lately() -> list[str]:
    """Name the models that this process has called in the last minutes."""
    return [name for name, at in [*_last_used.items()] if time.monotonic() - at < _LATELY_SECONDS]


def outside_host(settings: LlmSettings, model: str) -> str:
    """Name the host beyond this network to which a model's prompts go, or return ""."""
    if not model:
        return ""
    if host := _host_if_outside(settings.base_url):
        return host
    forwarded = _forwarded(settings.replace(model=""))
    if address := forwarded.get(model) or forwarded.get(f"{model}:latest"):
        return _host_if_outside(address)
    return "ollama.com" if model.endswith(_CLOUD_TAGS) else ""


def privacy_warning(settings: LlmSettings, *models: str) -> str:
    """Say that passages leave the computer, if they do for any of some models."""
    hosts = {model: outside_host(settings, model) for model in models}
    places = ", and ".join(f"{model} runs at {host}" for model, host in hosts.items() if host)
    return places and f"{LEAVING}: {places}, which is outside your network."


@ttl_cache(ttl=_SECONDS)
def _forwarded(settings: LlmSettings) -> dict[str, str]:
    with suppress(ModelUnavailableError):  # a server that is down passes nothing on
        return server_for(settings).models()
    return {}


@ttl_cache(ttl=_SECONDS)
def _host_if_outside(url: str) -> str:
    host = urlsplit(url).hostname or url
    try:
        addresses = [ip_address(found[4][0]) for found in getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return "" if "." not in host or host.endswith(_PRIVATE_DOMAINS) else host
    return host if any(each.is_global for each in addresses) else ""
