"""The LLM, on Ollama or on any server with OpenAI's API."""

from rag.models.llm.chat_model import IN_CHAT, RETRY_TEMPERATURE, Llm, Reply
from rag.models.llm.server import PromptTooLongError, UnusableReplyError

__all__ = [
    "IN_CHAT",
    "RETRY_TEMPERATURE",
    "Llm",
    "PromptTooLongError",
    "Reply",
    "UnusableReplyError",
]
