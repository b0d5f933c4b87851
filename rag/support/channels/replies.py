"""An answer as a customer gets it: plain text with no citations, and each part with its media."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from rag.answer.result import Answer
from rag.answer.translations import translation_for
from rag.answer.verify.citations import without_citations
from rag.support.desk_translations import desk_translation_for
from rag.text.plain_text import without_markdown


class Part(NamedTuple):
    """What is said to one part of a question, and the addresses that go with it."""

    text: str
    images: tuple[str, ...] = ()
    links: tuple[str, ...] = ()

    def with_links(self, more: Iterable[str] = ()) -> str:
        """Return its text, and on a line of its own each link that the text lacks."""
        links = (each for each in (*self.links, *more) if each not in self.text)
        return "\n".join([self.text, *links]).strip()


def parts_of(answer: Answer, language: str, fallback: str = "") -> list[Part]:
    """Say each part of an answer. Nothing is said while the assistant is paused."""
    parts = (_part(each, language, fallback, bool(answer.parts)) for each in answer.leaves)
    return [each for each in parts if each.text]


def _part(answer: Answer, language: str, fallback: str, is_one_of_several: bool) -> Part:
    """An analyst is shown doubts beside the text. A customer has only the text, so it says them."""
    is_lost = answer.faithfulness == 0
    if is_lost or answer.layer == "refused":  # a refusal's own reason may name documents
        text = fallback or translation_for(language).refusal
        return Part(f"{answer.question}\n{text}" if is_one_of_several else text)
    text = answer.trusted
    if answer.layer != "person":
        text = without_markdown(text if answer.layer == "fixed" else without_citations(text))
    if answer.confidence == "low" or answer.conflicts:
        text = f"{desk_translation_for(language).unsure}\n{text}"
    return Part(text, tuple(_addresses(answer, "image")), tuple(_addresses(answer, "url")))


def _addresses(answer: Answer, kind: str) -> Iterator[str]:
    """Yield those that a customer can open, which leaves out paths on this machine."""
    for address in (each.address.strip() for each in answer.media if each.kind == kind):
        with suppress(ValueError):
            if (parts := urlsplit(address)).scheme in ("http", "https") and parts.hostname:
                yield quote(address, safe="%/:?#[]@!$&'()*+,;=")
