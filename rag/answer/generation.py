"""An answer written by the LLM from the retrieved passages."""

import re
from collections.abc import Callable
from dataclasses import replace

from rag.answer.prompt import build_prompt
from rag.answer.result import REFUSAL, Answer, Source
from rag.core.errors import ModelUnavailableError
from rag.models.llm import Llm
from rag.text.encoding import clean
from rag.text.words import key_of

_CITATION = re.compile(r"\[(\d{1,3}(?:\s*,\s*\d{1,3})*)\]")


def generate(draft: Answer, llm: Llm, on_text: Callable[[str], None]) -> Answer:
    """Stream a reply into a draft, or raise a ModelUnavailableError that says why not."""
    passages = draft.trace.passages
    prompt = build_prompt(draft.trace.query, passages, llm.settings)
    if not prompt.passages:
        raise ModelUnavailableError("No passage fits the model's context. Raise llm.num_ctx.")
    draft = replace(
        draft, prompt=tuple(prompt.messages), prompted=tuple(p.id for p in prompt.passages)
    )
    notes, text = list(draft.notes), ""
    if dropped := len(passages) - len(prompt.passages):
        notes.append(
            f"The last {dropped} of the passages did not fit llm.num_ctx and were left out."
        )
    for piece in llm.stream(prompt.messages):
        text += clean(piece.text)
        on_text(clean(piece.text))
        if piece.cut:
            notes.append("The answer was cut off at llm.max_tokens.")
    if not text.strip():
        raise ModelUnavailableError(f"{llm.settings.model} gave an empty reply.")
    if key_of(_CITATION.sub("", text)) == key_of(REFUSAL):
        return replace(draft, notes=(*notes, "The model found no answer in the passages."))

    cited = {int(number) for group in _CITATION.findall(text) for number in group.split(",")}
    sources = tuple(Source(n, each, n in cited) for n, each in enumerate(prompt.passages, start=1))
    if invented := sorted(cited - {source.number for source in sources}):
        listed = " ".join(f"[{number}]" for number in invented)
        notes.append(f"The model cited {listed}, which is not among its sources.")
    elif not cited:
        notes.append("The model cited no source. Check its answer against the passages.")
    return replace(draft, text=text.strip(), layer="generated", sources=sources, notes=tuple(notes))
