"""Coreference with no LLM: a follow-up is made to stand alone with earlier turns' entities."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from rag.answer.query.section_lookup import references_in
from rag.answer.result import Answer
from rag.answer.verify.answerability_gate import score_answerability
from rag.answer.verify.citations import without_citations
from rag.answer.verify.evidence import Judges
from rag.core.documents import Passage
from rag.core.errors import ModelUnavailableError
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.retrievers.query_entities import entities_in_query
from rag.retrieve.trace import Trace
from rag.text.index_terms import stems_of
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import has_words, words

_SHE, _HE = frozenset(["she", "her", "hers"]), frozenset(["he", "him", "his"])
_IT = frozenset(["it", "its"])
_ASKS_FOR_A_NAME = regex.compile(
    r"(?i)^\W*(?:who|which)\b(?!\s+(?:is|was|are|were)\s+(?-i:\p{Lu}))|\bthe\s+\w+\s+(?:that|which)\b"
)
_PRONOUN = regex.compile(
    r"\b(?:she|her|he|him|his|its|they|them|their"
    r"|(?-i:[Ii]t)(?! (?:take|true|possible|allowed)|(?<=\b(?:is|was) it) \w+ (?:to|that)\b)"
    r"|(?:that|this|the same) (?:one|company|project|person|document|place|product))\b",
    regex.IGNORECASE,
)
_THE_DOCUMENT = regex.compile(
    r"(?<=\bsummari[sz]e )(?:it|this|that)(?=\W*$)|\bit(?= (?:say|mention)\b)", regex.IGNORECASE
)
_ENDS_IN_A_THING = regex.compile(
    r"(?i)\b(?:is|are|there|have|offer|run|sell|about)\s+(?:an?|the|your)\s+((?:[\w-]+ ?){1,3})\?$"
)
_POSSESSIVE = ("his", "its", "their")
_WHAT_ABOUT = regex.compile(
    r"\W*(?:(?:and )?(?:what|how) about|and|und)\s+(?:(?:for|in|at|für|bei)\s+)?(?P<other>.+?)\W*",
    regex.IGNORECASE,
)
_CLAUSE_END = regex.compile(r"\n|;|, (?:and|but|while) ")
_MAX_CARRIED_NAMES = 3
_TURNS_REMEMBERED = 6
_SUBJECT_WORDS = 5
_PASSAGES_READ = 4
_NEAR_BEST = 0.8  # of the best score


class Resolution(NamedTuple):
    """What a question may mean: some words, and any `names` that are carried over to them.

    One that `leaves_scope` holds only if its answer is in a document that is no party's.
    """

    words: str
    names: Sequence[str] = ()
    leaves_scope: bool = False

    @property
    def text(self) -> str:
        """The question to search for."""
        return f"{self.words} ({', '.join(self.names)})" if self.names else self.words

    def fits(self, passage: Passage, corpus: Corpus) -> bool:
        """Tell whether a passage has one of the carried names, and half of the words too."""
        if self.leaves_scope:
            card = corpus.card_of(passage)
            return not (card and card.parties)
        own_words, text = set(stems_of(self.words)), passage.text_in_context
        has_half = 2 * len(own_words & set(stems_of(text))) >= len(own_words)
        return not self.names or (has_half and any(has_words(text, x) for x in self.names))


class Unclear(NamedTuple):
    """A pronoun that must be asked about, and the people whom it may mean."""

    pronoun: str
    names: Sequence[str]

    @property
    def question(self) -> str:
        """The question to ask back."""
        options = f": {' or '.join(self.names)}" if self.names else ""
        return f"Who do you mean by “{self.pronoun}”{options}?"


def candidate_resolutions(
    question: str, earlier: Sequence[Answer], corpus: Corpus, current: Passage | None
) -> list[Resolution] | Unclear:
    """List what a follow-up to some `earlier` answers may mean, likeliest first.

    `current` is a passage of the document that the conversation is about, if there is one.
    """
    last = earlier[-1]
    if references_in(question):
        return [Resolution(question)]
    if current and current.title and (match := _THE_DOCUMENT.search(question)):
        return [Resolution(_replace_pronoun(current.title, match))]
    question_entities = _entities_in(last.standalone, corpus)
    subject = [] if question_entities else _subject_words(last.standalone)
    own_words = [
        w for w in words(question)[1:] if w.surface[0].isupper() and w.key not in ANY_STOPWORD
    ]
    has_name = bool(own_words or _entities_in(question, corpus))
    if has_name and question_entities and (match := _WHAT_ABOUT.fullmatch(question)):
        is_bare_name = len(words(match["other"])) <= len(own_words) + 1
        if is_bare_name and (
            swapped := swap_name(last.standalone, list(question_entities)[-1], match["other"])
        ):
            return [Resolution(swapped)]
    pronoun = _PRONOUN.search(question)
    if pronoun and not any(word.start < pronoun.start() for word in own_words):
        forms = next((each for each in (_SHE, _HE) if pronoun[0].lower() in each), None)
        names = _antecedents(forms, earlier, corpus)
        if forms and not has_name and (unclear := _if_unclear(pronoun[0], names, last)):
            return unclear
        meanings = [Resolution(_replace_pronoun(name, pronoun)) for name in names]
        if subject and not forms and not has_name:
            meanings.append(Resolution(question, subject))
        if has_name or not meanings or (not forms and stems_of(question[: pronoun.start()])):
            # It may stand alone as it is; "their" after a noun most likely does.
            is_own = pronoun[0].lower() == "their" and stems_of(question[: pronoun.start()])
            meanings.insert(0 if is_own else len(meanings), Resolution(question))
        return meanings
    carried = list(question_entities)[:_MAX_CARRIED_NAMES]
    carried = carried or (subject if _WHAT_ABOUT.fullmatch(question) else [])
    if carried and not has_name:
        return [Resolution(question, carried), Resolution(question)]
    return [Resolution(question)]


def best_resolution(
    options: Sequence[Resolution], search: Callable[[str], Trace], judges: Judges, corpus: Corpus
) -> str:
    """Take the first meaning that the documents answer about as well as any other."""

    def score(meaning: Resolution) -> float:
        gate = score_answerability(search(meaning.text), judges)
        fits = all(meaning.fits(each.passage, corpus) for each in gate.passages[:1])
        return gate.probability if fits else -1

    if len(options) == 1:
        return options[0].text
    try:
        scores = [score(each) for each in options]
    except ModelUnavailableError:
        return options[0].text
    pairs = zip(options, scores, strict=True)
    return next((each.text for each, x in pairs if x >= _NEAR_BEST * max(scores)), options[0].text)


def _antecedents(
    forms: frozenset[str] | None, earlier: Sequence[Answer], corpus: Corpus
) -> list[str]:
    """Return the names that a pronoun may mean, from the latest turn that has any that fit."""
    turns = [_salient_names(each, corpus) for each in reversed(earlier[-_TURNS_REMEMBERED:])]
    for names in turns if forms else turns[:1]:
        if fitting := [name for name in names if _pronouns_for(names[name], corpus) == forms]:
            return fitting[:_MAX_CARRIED_NAMES]
    unknown = [
        name
        for name, entity in turns[0].items()
        if not forms or (_pronouns_for(entity, corpus) is None and not _is_a_thing(entity, corpus))
    ]
    return unknown[:_MAX_CARRIED_NAMES]


def _salient_names(turn: Answer, corpus: Corpus) -> dict[str, int]:
    """Return a turn's names. What it asked for, or only described, comes before what it named."""
    asked = _entities_in(turn.standalone, corpus)
    told = _entities_in_answer(turn, corpus) if turn.sources else {}
    new = {name: entity for name, entity in told.items() if name not in asked}
    return new | asked if _ASKS_FOR_A_NAME.search(turn.standalone) else asked | new


def _if_unclear(pronoun: str, names: Sequence[str], last: Answer) -> Unclear | None:
    """Ask if nobody fits, or if the last question named several people who do."""
    asked = [name for name in names if has_words(last.standalone, name)]
    return Unclear(pronoun, asked) if len(asked) > 1 or not names else None


def with_reply(unclear: str, reply: str) -> str:
    """Put the name that replies to "Who do you mean?" in the question; nothing if it is no name."""
    pronoun, name = _PRONOUN.search(unclear), regex.sub(r"(?i)^i mean\w*\s+", "", reply).strip(" .")
    is_name = 0 < len(words(name)) <= _SUBJECT_WORDS and not name.endswith("?")
    is_personal = has_personal_pronoun(unclear)
    return _replace_pronoun(name, pronoun) if pronoun and is_name and is_personal else ""


def with_subject_of(earlier: str, question: str) -> str:
    """Make a question that still has a pronoun stand alone, by what the one before it is about."""
    if not (earlier and (pronoun := _PRONOUN.search(question))):
        return question
    if question.endswith(")"):  # it carries its subject already
        return question
    if (named := _ENDS_IN_A_THING.search(earlier)) and not has_personal_pronoun(question):
        return _replace_pronoun(f"the {named[1]}", pronoun)
    return Resolution(question, [" ".join(_subject_words(earlier))]).text


def has_personal_pronoun(question: str) -> bool:
    """Tell whether a question has a "he" or a "she", in any form."""
    return any(word.key in _SHE | _HE for word in words(question))


def has_pronoun(question: str) -> bool:
    """Tell whether a question may still point to something said earlier."""
    return bool(_PRONOUN.search(question))


def _entities_in(text: str, corpus: Corpus) -> dict[str, int]:
    index = corpus.entities
    return {
        index.names[e].surface: e
        for e, weight in entities_in_query(text, index).items()
        if weight == 1
    }


def _entities_in_answer(last: Answer, corpus: Corpus) -> dict[str, int]:
    """Return the names in an answer; first, those of the clause with most of the words asked."""
    wanted = set(stems_of(last.standalone))
    clauses = _CLAUSE_END.split(without_citations(last.text))
    best = max(clauses, key=lambda each: len(wanted.intersection(stems_of(each))))
    return _entities_in(best, corpus) | _entities_in(without_citations(last.text), corpus)


def _subject_words(question: str) -> list[str]:
    """Return what a question with no entity is about: its last few words that carry meaning."""
    kept = (word.surface for word in words(question) if word.key not in ANY_STOPWORD)
    return list(dict.fromkeys(kept))[-_SUBJECT_WORDS:]


def _pronoun_counts(entity: int, corpus: Corpus) -> dict[frozenset[str], int]:
    mentions = corpus.entities.of_entities(np.array([entity]), only_about=True)
    rows = mentions.row[mentions.about >= 0.5][:_PASSAGES_READ]
    keys = [word.key for passage in corpus.passages(rows) for word in words(passage.text)]
    return {forms: sum(key in forms for key in keys) for forms in (_IT, _SHE, _HE)}


def _pronouns_for(entity: int, corpus: Corpus) -> frozenset[str] | None:
    """Guess from the passages about an entity whether it is a "she", a "he" or neither."""
    counts = _pronoun_counts(entity, corpus)
    most = max(counts, key=counts.__getitem__)
    return None if most == _IT else most


def _is_a_thing(entity: int, corpus: Corpus) -> bool:
    return _pronoun_counts(entity, corpus)[_IT] > 0


def _replace_pronoun(name: str, pronoun: regex.Match[str]) -> str:
    before, after = pronoun.string[: pronoun.start()], pronoun.string[pronoun.end() :]
    has_noun_after = any(word.key not in ANY_STOPWORD for word in words(after)[:1])
    is_possessive = pronoun[0].lower() in _POSSESSIVE or (
        pronoun[0].lower() == "her" and has_noun_after
    )
    return f"{before}{name}'s{after}" if is_possessive else f"{before}{name}{after}"


def swap_name(question: str, name: str, other: str) -> str:
    """Put another name in a question, where it has the first in full or by its last word."""
    for written in (name, name.split()[-1]):
        if match := regex.search(rf"\b{regex.escape(written)}\b", question, regex.IGNORECASE):
            return question[: match.start()] + other + question[match.end() :]
    return ""
