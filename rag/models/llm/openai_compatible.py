"""OpenAI's chat API, as llama.cpp, LM Studio, vLLM and Ollama's /v1 serve it."""

from base64 import b64encode
from collections.abc import AsyncIterator, Mapping
from typing import Any

from rag.core.errors import SERVER_NOT_RUNNING
from rag.models.llm.server import ChatRequest, Delta, ModelFacts, ModelServer


class OpenAiCompatible(ModelServer):
    """Such a server. It sets its own context, so `llm.num_ctx` only bounds the prompt."""

    NAME = "The model server"

    def models(self) -> dict[str, str]:
        """Name the models. This API does not say where one runs."""
        return dict.fromkeys(self._listed(), "")

    def facts(self, model: str) -> ModelFacts:
        """Read the context that vLLM or llama.cpp lists. The latter has one model, by any name."""
        listed = self._listed()
        entry = next(iter(listed.values())) if len(listed) == 1 else listed.get(model, {})
        meta = entry.get("meta") or {}
        return ModelFacts(
            entry.get("max_model_len") or meta.get("n_ctx") or meta.get("n_ctx_train")
        )

    async def chat(self, request: ChatRequest) -> AsyncIterator[Delta]:
        """Stream a reply."""
        from httpx2 import EventSource

        async with self._streamed("/chat/completions", self._body(request)) as response:
            async for sent in EventSource(response):
                if sent.data == "[DONE]":
                    return
                event = self._event(sent.data)
                [choice, *_] = event.get("choices") or [{}]  # the usage comes with none
                delta = choice.get("delta") or {}
                yield Delta(
                    text=delta.get("content") or "",
                    reasoning=delta.get("reasoning") or delta.get("reasoning_content") or "",
                    ending=choice.get("finish_reason") or "",
                    prompt_tokens=(event.get("usage") or {}).get("prompt_tokens") or 0,
                )

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        settings = self.settings
        body = settings.model_dump(include={"model", "temperature", "top_p", "frequency_penalty"})
        body |= {"messages": [_with_image_parts(each) for each in request.messages]}
        body |= {"max_tokens": request.max_tokens}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        if request.schema:
            schema = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif settings.stop:
            body["stop"] = list(settings.stop)
        if request.may_think and not request.lets_think:  # llama.cpp and vLLM heed this
            body["chat_template_kwargs"] = {"enable_thinking": False}
        return body

    def _listed(self) -> dict[str, Any]:
        with self._json("GET", "/models") as reply:
            return {each["id"]: each for each in reply.get("data") or ()}

    def _when_down(self) -> str:
        return (
            f"{SERVER_NOT_RUNNING} at {self.settings.base_url}. For written answers, start it or "
            "correct llm.base_url."
        )

    def _when_not_found(self, detail: str) -> str:
        url = self.settings.base_url
        if not url.endswith("/v1"):
            return f"{url} has no OpenAI-compatible API. llm.base_url should end in /v1."
        if "model" not in detail.lower():
            return f"{url} has no OpenAI-compatible API ({detail}). Correct llm.base_url."
        return f"{url} has no model {self.settings.model} ({detail}). Set llm.model to one it has."


def _with_image_parts(message: Mapping[str, Any]) -> Mapping[str, Any]:
    if "images" not in message:
        return message
    urls = (f"data:image/png;base64,{b64encode(each).decode()}" for each in message["images"])
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    text = {"type": "text", "text": message["content"]}
    return {"role": message["role"], "content": [text, *parts]}
