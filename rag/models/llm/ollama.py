"""Ollama's own API. Its Python client drops `remote_host` and cannot send `truncate`."""

import os
from base64 import b64encode
from collections.abc import AsyncIterator

from rag.core.config.settings import LlmSettings
from rag.core.errors import NOT_RUNNING
from rag.models.llm.server import ChatRequest, Delta, ModelFacts, ModelServer


class Ollama(ModelServer):
    """An Ollama server."""

    NAME = "Ollama"

    def models(self) -> dict[str, str]:
        """Name the installed models. A cloud model has a `remote_host`."""
        with self._json("GET", "/api/tags") as reply:
            return {x["model"]: x.get("remote_host") or "" for x in reply.get("models") or ()}

    def facts(self, model: str) -> ModelFacts:
        """Ask about a model. An old server names no capabilities."""
        with self._json("POST", "/api/show", {"model": model}) as shown:
            info = dict(shown.get("model_info") or {})
            capabilities = shown.get("capabilities") or ["completion"]
        lengths = (n for name, n in info.items() if name.endswith(".context_length"))
        return ModelFacts(
            context=next(lengths, None),
            writes="completion" in capabilities,
            can_think="thinking" in capabilities,
            family=info.get("general.architecture", ""),
        )

    async def chat(self, request: ChatRequest) -> AsyncIterator[Delta]:
        """Stream a reply."""
        settings = self.settings
        options = settings.model_dump(include={"temperature", "top_p", "frequency_penalty"})
        options |= {"num_ctx": request.context, "num_predict": request.max_tokens}
        options |= {"stop": list(settings.stop)} if settings.stop and not request.schema else {}
        messages = [
            {**each, "images": [b64encode(image).decode() for image in each["images"]]}
            if "images" in each
            else each
            for each in request.messages
        ]
        body: dict[str, object] = {
            "model": settings.model,
            "messages": messages,
            "options": options,
        }
        body |= {"stream": True, "think": _thinking_level(request), "truncate": False}
        body |= {"format": request.schema} if request.schema else {}
        async with self._streamed("/api/chat", body) as response:
            async for line in response.aiter_lines():
                event = self._event(line)
                message = event.get("message") or {}
                yield Delta(
                    text=message.get("content") or "",
                    reasoning=message.get("thinking") or "",
                    ending=(event.get("done_reason") or "stop") if event.get("done") else "",
                    prompt_tokens=event.get("prompt_eval_count") or 0,
                )

    def _key(self) -> str:
        return super()._key() or os.environ.get("OLLAMA_API_KEY", "")

    def _when_down(self) -> str:
        return (
            f"{NOT_RUNNING} at {self.settings.base_url}. For written answers, install it from "
            f"ollama.com and run: ollama pull {self.settings.model or LlmSettings().model}"
        )

    def _when_not_found(self, detail: str) -> str:
        url, model = self.settings.base_url, self.settings.model
        if url.endswith("/v1"):
            return f'{url} is the address of an OpenAI-compatible API. Set llm.api = "openai".'
        if "model" not in detail.lower():
            return f'{url} is no Ollama server. For any other kind, set llm.api = "openai".'
        return f"Ollama has no model {model}. To add it, run: ollama pull {model}"


def _thinking_level(request: ChatRequest) -> bool | str:
    """gpt-oss ignores true and false, and takes only a level."""
    if request.facts.family == "gptoss":
        return "low"
    return request.lets_think and request.facts.can_think
