"""The back end for each value of `llm.api`."""

from rag.core.config.settings import LlmSettings
from rag.models.llm.ollama import Ollama
from rag.models.llm.openai_compatible import OpenAiCompatible
from rag.models.llm.server import ModelServer


def server_for(settings: LlmSettings) -> ModelServer:
    """Return the server that the settings name."""
    return OpenAiCompatible(settings) if settings.api == "openai" else Ollama(settings)
