"""An answer with no LLM: sentences word for word, after the short answer if there is one."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from rag.answer.generate.excerpts import Excerpt, mark_cited, number_sources
from rag.answer.generate.sentence_ranking import Sentence
from rag.answer.result import Answer
from rag.answer.verify.meaning_changes import is_negated, meaning_change, yes_or_no
from rag.answer.verify.refusals import CardOf
from rag.core.documents import Passage
from rag.core.records import CATALOGUE, FAQ
from rag.text.humanize import list_some
from rag.text.index_terms import stems_of
from rag.text.words import has_words

_MAX_WHOLE_CHARS = 6000
_ASKS_FOR_A_FACT = regex.compile(
    r"(?i)\b(?:whom?|when|where|which|what|how\s+(?:many|much|long|old|often|far|large|big))\b"
)
_AS_GOOD = 2.0  # in log-odds
_SHORT_ANSWER_WORDS = 8
_WORDS_SAVED = 8  # or else the sentence is short enough itself
_SHORT_ANSWER_ODDS = 5.0
_SHORT_ANSWER_PROBABILITY = 0.6


def quote_chosen(
    draft: Answer,
    *,
    chosen: Sequence[Excerpt],
    sentences: Sequence[Sentence],
    card_of: CardOf,
    first_citation: int,
) -> Answer:
    """Fill a draft with the `chosen` of some ranked sentences, each followed by its citation."""
    answer, lead = _fill_with_quotes(draft, chosen, first_citation, card_of), sentences[0]
    if others := _look_alikes(answer, sentences, card_of):
        labels = list_some(list(others.values()), most=3)
        answer = replace(answer, drew_on=(*answer.drew_on, *(each.blank for each in others)))
        return answer.with_notes(
            f"Name the document that you mean. These may answer too: {labels}."
        )
    is_one_passage = len(answer.sources) == 1
    if not (is_one_passage and (short := _short_answer(draft.trace.subject, lead))):
        return answer
    text = f"{short} [{answer.sources[0].number}]\n{answer.text}"
    return replace(answer, text=text, short_answer=short)


def quote_whole(draft: Answer, *, passages: Sequence[Passage], first_citation: int) -> Answer:
    """Fill a draft with some passages in full, as far as they are not too long to read."""
    chosen: list[Excerpt] = []
    for passage in passages:
        if sum(len(each.text) for each in chosen) > _MAX_WHOLE_CHARS:
            left = len(passages) - len(chosen)
            draft = draft.with_notes(
                f"{left} more of its passages are left out. Ask for a summary."
            )
            break
        seen = max(0, chosen[-1].passage.end - passage.start) if chosen else 0  # chunks overlap
        rest = passage.text[seen:]
        chosen.append(Excerpt(passage, len(passage.text) - len(rest.lstrip()), len(passage.text)))
    return _fill_with_quotes(draft, [each for each in chosen if each.text], first_citation)


def _look_alikes(
    answer: Answer, sentences: Sequence[Sentence], card_of: CardOf
) -> dict[Passage, str]:
    """Return the other parties' documents that answer about as well, if the question names none."""
    scope, lead = answer.trace.scope, sentences[0]
    own = card_of(lead.excerpt.passage)
    if not (own and own.parties) or (scope and scope.is_firm and len(scope.best) == scope.sides):
        return {}
    seen, found = {source.passage.document_id for source in answer.sources}, {}
    for each in sentences:
        passage, card = each.excerpt.passage, card_of(each.excerpt.passage)
        is_close = each.log_odds >= lead.log_odds - _AS_GOOD
        if is_close and card and card.parties and passage.document_id not in seen:
            seen.add(passage.document_id)
            found[passage] = card.label
    return found


def _short_answer(question: str, lead: Sentence) -> str:
    """Return the words that the reader marks, if it is sure and they can stand alone."""
    span, excerpt = lead.reading.span, lead.excerpt
    if not (span and lead.has_span and _ASKS_FOR_A_FACT.search(question)) or excerpt.header:
        return ""
    short = excerpt.passage.text[span.start : min(span.end, excerpt.end)].strip()
    is_sure = span.log_odds >= _SHORT_ANSWER_ODDS and lead.probability >= _SHORT_ANSWER_PROBABILITY
    length = len(short.split())
    is_short = length <= _SHORT_ANSWER_WORDS and len(excerpt.text.split()) >= length + _WORDS_SAVED
    is_new = not set(stems_of(short)) <= set(stems_of(question))
    before = excerpt.passage.text[excerpt.start : span.start]
    is_denied = is_negated(" ".join(before.split()[-4:])) and not is_negated(question)
    is_unfit = "\n" in short or excerpt.passage.kind in (FAQ, *CATALOGUE)
    return short if is_sure and is_short and is_new and not (is_denied or is_unfit) else ""


def _fill_with_quotes(
    draft: Answer, chosen: Sequence[Excerpt], first_citation: int, card_of: CardOf | None = None
) -> Answer:
    sources = number_sources((each.passage for each in chosen), first_citation)
    numbers = {source.passage: source.number for source in sources}
    is_bare = draft.mode == "quote"  # that mode adds no words of its own
    labels = {} if is_bare or not card_of else _document_labels(draft, list(numbers), card_of)
    lines: list[str] = []
    last = None
    for passage, span in dict.fromkeys((e.passage, span) for e in chosen for span in e.spans):
        text, lead = passage.text[slice(*span)], ""
        if passage != last:
            is_new_table = text.startswith("|") and bool(lines) and lines[-1].startswith("|")
            is_new_document = last is None or last.document_id != passage.document_id
            if is_new_document and passage in labels:
                lines.append(f"### {labels[passage]}")
            elif is_new_table and not is_bare:
                lines.append(f"### {passage.context or passage.place}")
            lead = _title_prefix(passage, text, draft.question)
        lines.append(f"{lead}{text.removeprefix('- ') if lead else text} [{numbers[passage]}]")
        last = passage
    return replace(
        draft, text="\n".join(lines), layer="quoted", sources=mark_cited(sources, chosen)
    )


def _document_labels(
    draft: Answer, passages: Sequence[Passage], card_of: CardOf
) -> dict[Passage, str]:
    """Name the documents of some party or period, if several such are in play."""
    scope = draft.trace.scope
    is_firm = scope is not None and scope.is_firm
    others = [each.passage for each in scope.best] if scope and is_firm else draft.trace.passages
    cards = {passage: card for passage in (*passages, *others) if (card := card_of(passage))}
    labels = {p: card.label for p, card in cards.items() if card.parties or card.period.value}
    return labels if len({passage.document_id for passage in labels}) > 1 else {}


def _title_prefix(passage: Passage, quote: str, question: str) -> str:
    """Return the title to put before a quote: a price needs its product, a "Yes" its question."""
    title = passage.title
    if not title or has_words(quote, title):
        return ""
    if passage.kind == FAQ and (yes_or_no(passage.text) or meaning_change(question, title)):
        return f"“{title}” "
    return f"{title}: " if passage.kind in CATALOGUE else ""
