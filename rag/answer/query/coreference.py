"""Making a follow-up stand alone with no LLM, by carrying the last turn's entities over."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from rag.answer.query.section_lookup import references_in
from rag.answer.result import Answer
from rag.answer.verify.answerability_gate import score_answerability
from rag.answer.verify.citations import without_citations
from rag.core.documents import Passage
from rag.core.errors import ModelUnavailableError
from rag.models.cross_encoder import CrossEncoder
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.index.titles import stems_of
from rag.retrieve.retrievers.query_entities import entities_in_query
from rag.retrieve.trace import Trace
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import has_words, words

_SHE, _HE = frozenset(["she", "her", "hers"]), frozenset(["he", "him", "his"])
_PRONOUN = regex.compile(
    r"\b(?:she|her|he|him|his|its|they|them|their"
    r"|(?-i:[Ii]t)(?! (?:take|true|possible|allowed)|(?<=\b(?:is|was) it) \w+ (?:to|that)\b)"
    r"|(?:that|this|the same) (?:one|company|project|person|document|place|product))\b",
    regex.IGNORECASE,
)
_THE_DOCUMENT = regex.compile(
    r"(?<=\bsummari[sz]e )(?:it|this|that)(?=\W*$)|\bit(?= (?:say|mention)\b)", regex.IGNORECASE
)
_POSSESSIVE = ("his", "its", "their")
_WHAT_ABOUT = regex.compile(
    r"\W*(?:(?:and )?(?:what|how) about|and|und)\s+(?:(?:for|in|at|für|bei)\s+)?(?P<other>.+?)\W*",
    regex.IGNORECASE,
)
_CLAUSE_END = regex.compile(r"\n|;|, (?:and|but|while) ")
_MOST_CARRIED = 3
_SUBJECT_WORDS = 5
_PASSAGES_READ = 4
_AS_WELL = 0.8


class Resolution(NamedTuple):
    """What a question may mean: some words, and any `names` that are carried over to them."""

    words: str
    names: Sequence[str] = ()

    @property
    def text(self) -> str:
        """The question to search for."""
        return f"{self.words} ({', '.join(self.names)})" if self.names else self.words

    def fits(self, passage: str) -> bool:
        """Names are carried over only to a passage that has one, and half of the words too."""
        own = set(stems_of(self.words))
        has_half = 2 * len(own & set(stems_of(passage))) >= len(own)
        return not self.names or (has_half and any(has_words(passage, x) for x in self.names))


def candidate_resolutions(
    question: str, last: Answer, corpus: Corpus, current: Passage | None
) -> list[Resolution]:
    """List what a question may mean after an answer from a document `current`, likeliest first."""
    if references_in(question):
        return [Resolution(question)]
    if current and current.title and (match := _THE_DOCUMENT.search(question)):
        return [Resolution(_put(current.title, match))]
    asked = _names(last.standalone, corpus)
    told = _told(last, corpus) if last.sources else {}
    subject = [] if asked else _subject(last.standalone)
    own = [w for w in words(question)[1:] if w.surface[0].isupper() and w.key not in ANY_STOPWORD]
    has_name = bool(own or _names(question, corpus))
    if has_name and asked and (match := _WHAT_ABOUT.fullmatch(question)):
        is_bare_name = len(words(match["other"])) <= len(own) + 1
        if is_bare_name and (swapped := _swapped(last.standalone, list(asked)[-1], match["other"])):
            return [Resolution(swapped)]
    pronoun = _PRONOUN.search(question)
    if pronoun and not any(word.start < pronoun.start() for word in own):
        forms = next((each for each in (_SHE, _HE) if pronoun[0].lower() in each), None)
        names = asked | told
        fitting = [name for name in names if _pronouns(names[name], corpus) == forms]
        options = [_put(name, pronoun) for name in (fitting or names)][:_MOST_CARRIED]
        meanings = [Resolution(each) for each in options]
        meanings += [Resolution(question, subject)] * bool(subject and not forms and not has_name)
        may_stand_alone = has_name or not meanings or stems_of(question[: pronoun.start()])
        return meanings + [Resolution(question)] * bool(may_stand_alone)
    goes_on = _WHAT_ABOUT.fullmatch(question)
    carried = [] if has_name else list(asked)[:_MOST_CARRIED] or (subject if goes_on else [])
    return [Resolution(question, carried)] * bool(carried) + [Resolution(question)]


def best_resolution(
    options: Sequence[Resolution], search: Callable[[str], Trace], cross_encoder: CrossEncoder
) -> str:
    """Take the first meaning that the documents answer about as well as any other."""

    def score(meaning: Resolution) -> float:
        read = score_answerability(search(meaning.text), cross_encoder)
        fits = all(meaning.fits(each.passage.text_in_context) for each in read.passages[:1])
        return read.score if fits else -1

    try:
        scores = [score(each) for each in options if options[1:]]
    except ModelUnavailableError:
        scores = []
    pairs = zip(options, scores, strict=False)
    return next((each.text for each, x in pairs if x >= _AS_WELL * max(scores)), options[0].text)


def has_pronoun(question: str) -> bool:
    """Tell whether a question may still point to something said earlier."""
    return bool(_PRONOUN.search(question))


def _names(text: str, corpus: Corpus) -> dict[str, int]:
    index = corpus.entities
    return {
        index.names[e].surface: e for e, pull in entities_in_query(text, index).items() if pull == 1
    }


def _told(last: Answer, corpus: Corpus) -> dict[str, int]:
    """Return the names in an answer; first, those of the clause with most of the words asked."""
    wanted = set(stems_of(last.standalone))
    clauses = _CLAUSE_END.split(without_citations(last.text))
    best = max(clauses, key=lambda each: len(wanted.intersection(stems_of(each))))
    return _names(best, corpus) | _names(without_citations(last.text), corpus)


def _subject(question: str) -> list[str]:
    """Return what a question with no entity is about: its last few words that carry meaning."""
    kept = (word.surface for word in words(question) if word.key not in ANY_STOPWORD)
    return list(dict.fromkeys(kept))[-_SUBJECT_WORDS:]


def _pronouns(entity: int, corpus: Corpus) -> frozenset[str] | None:
    """Tell by the passages about an entity whether it is a she, a he, or neither."""
    index = corpus.entities
    mentions, _ = index.of_entities(np.array([entity]))
    rows = index.row[mentions[index.about[mentions] >= 0.5]][:_PASSAGES_READ]
    keys = [word.key for passage in corpus.passages(rows) for word in words(passage.text)]
    counts = {forms: sum(key in forms for key in keys) for forms in (_SHE, _HE)}
    most = max(counts, key=counts.__getitem__)
    return most if counts[most] > sum(key in ("it", "its") for key in keys) else None


def _put(name: str, pronoun: regex.Match[str]) -> str:
    before, after = pronoun.string[: pronoun.start()], pronoun.string[pronoun.end() :]
    goes_on = any(word.key not in ANY_STOPWORD for word in words(after)[:1])
    owns = pronoun[0].lower() in _POSSESSIVE or (pronoun[0].lower() == "her" and goes_on)
    return before + name + "'s" * owns + after


def _swapped(question: str, name: str, other: str) -> str:
    """Put another name in a question, where it has the first in full or by its last word."""
    for written in (name, name.split()[-1]):
        if match := regex.search(rf"\b{regex.escape(written)}\b", question, regex.IGNORECASE):
            return question[: match.start()] + other + question[match.end() :]
    return ""
