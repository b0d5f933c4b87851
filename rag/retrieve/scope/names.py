"""The names in a question: those of some document's party, and those of none."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np
import regex

from rag.cards.document_types import AGREEMENT, type_words_in
from rag.cards.parties import LEGAL_FORM
from rag.core.documents import Rows
from rag.retrieve.index.cards import Match
from rag.retrieve.index.corpus import Corpus
from rag.text.index_terms import query_terms
from rag.text.periods import dates_in, periods_in
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word, has_words, words

_LONGEST_NAME = 8  # words
_SAMPLE = 60  # passages read to tell how a word is written
_SHORTEST_TYPO = 6  # letters
_ENDING = regex.compile(
    rf"(?:\.com|(?:['’]s|\.)?,?\s+(?:&\s+)?(?=\p{{Lu}}|plc){LEGAL_FORM.pattern})+"
)
_OPENS_SENTENCE = regex.compile(r"(?<=(?:^|[.?!:]\s)\W*)")
_POSSESSIVE = regex.compile(r"['’]s\b|(?<=s)['’](?!\w)")
_BEFORE_A_COMPANY = regex.compile(
    r"(?i)(?<=\b(?:for|of|at|by|does|did|has|had|is|was|will|that|and|with|between|than|versus|vs\.?)\s+)"
)


class Mention(NamedTuple):
    """Words of a question that name a party, and how surely for each document."""

    start: int
    end: int
    documents: Mapping[int, Match]

    @property
    def match(self) -> Match:
        """How surely they name any party."""
        return max(self.documents.values())


def party_mentions(question: str, corpus: Corpus, visible: set[int]) -> list[Mention]:
    """Find the parties of the `visible` documents, longest names first, from left to right."""
    found, mentions = words(question), list[Mention]()
    for at, word in enumerate(found if corpus.cards.by_name else ()):
        if mentions and word.start < mentions[-1].end:
            continue
        for last in reversed(range(at, min(at + _LONGEST_NAME, len(found)))):
            documents = _named_by(found[at : last + 1], corpus, visible)
            mention = Mention(word.start, found[last].end, documents)
            ending = _ENDING.match(question, mention.end)
            is_company = documents and ending and mention.match >= Match.BEGINNING
            if is_company or (documents and _is_meant(mention, question, corpus)):
                mentions.append(mention._replace(end=ending.end() if ending else mention.end))
                break
    return mentions


def unknown_names(question: str, corpus: Corpus, taken: Sequence[tuple[int, int]]) -> list[str]:
    """Find what stands like a company's name, outside the spans that are `taken`."""
    taken = [*taken, *((each.start, each.end) for each in periods_in(question))]
    taken += [(each.start, each.end) for each in dates_in(question)]
    names = []
    for start, end in _capitalised_runs(question, taken):
        name = question[start:end]
        is_possessive = _POSSESSIVE.match(question, end)
        is_placed = is_possessive or _BEFORE_A_COMPANY.match(question, start)
        is_term = is_ordinary(name, corpus) or (name.isupper() and not is_possessive)
        if is_placed and not is_term and not type_words_in(name):
            names.append(name)
        elif _is_before_an_agreement(question, start):
            unheard = takewhile(lambda word: not len(rows_with(word, corpus)), name.split())
            names += filter(None, [" ".join(unheard)])
    return list(dict.fromkeys(names))


def _is_before_an_agreement(question: str, start: int) -> bool:
    """Tell whether a name begins as in "the Globex supply agreement"."""
    following = (x for x in type_words_in(question) if x.type == AGREEMENT and x.start > start)
    between = (words(question[start : each.start]) for each in following)
    return any(not {word.key for word in each} & ANY_STOPWORD for each in between)


def rows_with(name: str, corpus: Corpus) -> Rows:
    """Return the passages that have every word of a name."""
    wanted = query_terms(name, corpus.languages)
    found = corpus.bm25.score(wanted)
    if not found or len(found) < len(wanted):
        return np.empty(0, np.intp)
    return reduce(np.intersect1d, (term.rows for term in found))


def is_ordinary(name: str, corpus: Corpus) -> bool:
    """Tell whether the documents often write some words in lower case, as they do "target"."""
    rows = rows_with(name, corpus)
    sample = corpus.passages(rows[:: len(rows) // _SAMPLE + 1])
    pattern = regex.compile(rf"(?<![\w./@-]){regex.escape(name)}(?![\w@-]|\.\w)", regex.IGNORECASE)
    spellings = [each for passage in sample for each in pattern.findall(passage.text)]
    return sum(each.islower() for each in spellings) > len(spellings) / 10


def _named_by(run: Sequence[Word], corpus: Corpus, visible: set[int]) -> dict[int, Match]:
    by_name = corpus.cards.by_name
    if run[-1].key in ANY_STOPWORD and not run[-1].surface.isupper():
        return {}
    letters = "".join(word.key for word in run if word.key != "and")
    named = by_name.get(letters) or {}
    if not named and len(run) == 1 and len(letters) >= _SHORTEST_TYPO and letters.isalpha():
        named = _misspelt(run[0], corpus)
    is_one_word = len(run) == 1 or all(len(word.key) == 1 for word in run)
    kept = {at: match for at, match in named.items() if is_one_word or match > Match.ABBREVIATION}
    return {at: match for at, match in kept.items() if at in visible and run[0].key != "and"}


def _misspelt(word: Word, corpus: Corpus) -> Mapping[int, Match]:
    from rapidfuzz import distance, process

    if word.surface.islower() or len(rows_with(word.surface, corpus)):
        return {}
    by_name = corpus.cards.by_name
    near = process.extract(word.key, list(by_name), scorer=distance.OSA.distance, score_cutoff=1)
    return {at: m for name, *_ in near for at, m in by_name[name].items() if m >= Match.BEGINNING}


def _is_meant(mention: Mention, question: str, corpus: Corpus) -> bool:
    """Tell a party's name from an ordinary word, and from part of somebody else's name."""
    name = question[mention.start : mention.end]
    if any(each.start <= mention.start < each.end for each in type_words_in(question)):
        return len(words(name)) > 1 and mention.match >= Match.BEGINNING
    is_sure = mention.match >= Match.BEGINNING
    is_capitalised = not name.islower() and not (
        name[1:].islower() and _OPENS_SENTENCE.match(question, mention.start)
    )
    if not is_capitalised and (not is_sure or is_ordinary(name, corpus)):
        return is_sure and bool(_POSSESSIVE.match(question, mention.end))
    if mention.match == Match.ABBREVIATION:
        return len(name) > 2 and not is_ordinary(name, corpus) and _is_alone(mention, question)
    if mention.match in (Match.WHOLE, Match.PREAMBLE) or _is_alone(mention, question):
        return True
    return _fits_longer_name(mention, question, corpus)


def _is_alone(mention: Mention, question: str) -> bool:
    return _longer_name(mention, question) == question[mention.start : mention.end]


def _longer_name(mention: Mention, question: str) -> str:
    """Return a mention with the capitalised word on either side of it."""
    taken = [(each.start, each.end) for each in type_words_in(question)]
    taken += [(each.start, each.end) for each in periods_in(question)]
    taken += [match.span() for match in LEGAL_FORM.finditer(question, mention.end + 1)][:1]
    runs = _capitalised_runs(question, [span for span in taken if question[span[0] - 1] == " "])
    start, end = next(((a, b) for a, b in runs if a <= mention.start < b), mention[:2])
    before, after = words(question[start : mention.start]), words(question[mention.end : end])
    first = start + before[-1].start if before else mention.start
    return question[first : mention.end + after[0].end if after else mention.end]


def _fits_longer_name(mention: Mention, question: str, corpus: Corpus) -> bool:
    """Tell "Verizon Wireless" and "Hertz Trademark License" from "American Airlines"."""
    name, longer = question[mention.start : mention.end], _longer_name(mention, question)
    documents = [corpus.cards.documents[at] for at in mention.documents]
    rows = [r for r in rows_with(longer, corpus) if any(d.start <= r < d.end for d in documents)]
    passages = corpus.passages(rows[:_SAMPLE])
    if any(has_words(passage.text_in_context, longer) for passage in passages):
        return True
    other = regex.sub(regex.escape(name), "", longer).strip()
    return len(words(name)) > 1 or (bool(rows) and is_ordinary(other, corpus))


def _capitalised_runs(question: str, taken: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    def is_capitalised(word: Word) -> bool:
        is_free = not any(start <= word.start < end for start, end in taken)
        is_first = word.surface[1:].islower() and _OPENS_SENTENCE.match(question, word.start)
        has_capital = word.surface != word.surface.lower() and word.key not in ANY_STOPWORD
        return (
            is_free and has_capital and not (is_first and not _POSSESSIVE.match(question, word.end))
        )

    for is_name, run in groupby(words(question), is_capitalised):
        found = list(run) if is_name else []
        start = found[0].start if found else 0
        for word, following in zip(found, [*found[1:], None], strict=False):
            gap = question[word.end : following.start].strip() if following else "."
            if gap not in ("", "&", "-"):
                yield start, word.end
                start = following.start if following else 0
