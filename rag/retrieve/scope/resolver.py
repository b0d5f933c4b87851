"""The scope resolver: which documents a question names, by party, title, type, file and period."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import regex

from rag.cards import document_types as types
from rag.cards.document_types import TypeWord, type_words_in
from rag.cards.parties import name_words
from rag.core.cards import Card
from rag.core.documents import Mask
from rag.core.scope import Scope, ScopedDocument
from rag.retrieve.index.cards import Match
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.scope.names import Mention, party_mentions, rows_with, unknown_names
from rag.retrieve.scope.periods import covered_periods, covers, weigh_by_period
from rag.retrieve.scope.subject import Reference, merged, subject_of
from rag.text.index_terms import stems_of
from rag.text.periods import periods_in
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word, key_of, words

_ONLY_MENTIONS = 0.6
_CONCENTRATED = 0.75  # the share of a name's passages that are in its own documents
_LONGEST_TITLE = 40  # words
_GENERIC_TYPE_WORDS = frozenset(["agreement", "contract", "deal", "vertrag"])
_IN_A_TITLE = frozenset(["and", "of", "for"])
_POINTS_INTO = regex.compile(
    r"(?i)(?<=\b(?:in|under|per|according\s+to|from|laut|im)\s+(?:the|our|der|dem)\s+)"
)
_SAYS = regex.compile(r"(?i)\s+(?:says?|states?|requires?|allows?|provides?)\b")
_NEXT_PARTY = regex.compile(r"(?i)[\W_]*(?:(?:between|among|and|with|d/?b/?a|the|of)\b[\W_]*)*")

Side = dict[int, float]  # the weight of each document


def resolve_scope(
    question: str, corpus: Corpus, allowed: Mask | None, *, is_chosen: bool = False
) -> Scope:
    """Find a question's scope among the documents that the filters allow.

    With `is_chosen`, the user picked those, so they are the scope of a question that names none.
    """
    return _Resolver(question, corpus, allowed).resolve(is_chosen)


class _Resolver:
    def __init__(self, question: str, corpus: Corpus, allowed: Mask | None) -> None:
        self._question, self._corpus = question, corpus
        self._documents = corpus.cards.documents
        self._visible = {
            at for at, each in enumerate(self._documents) if allowed is None or allowed[each.start]
        }
        self._passing = corpus.size if allowed is None else int(allowed.sum())
        self._words = words(question)
        self._periods = periods_in(question)
        self._type_words = type_words_in(question)

    def resolve(self, is_chosen: bool) -> Scope:
        if not self._visible:
            return Scope(self._question)
        mentions = party_mentions(self._question, self._corpus, self._visible)
        scope = self._by_title(mentions) or self._by_parties(mentions) or self._by_type()
        return scope or self._by_default(is_chosen) or self._by_period()

    def _by_default(self, is_chosen: bool) -> Scope | None:
        """Take all the documents, if they were chosen or are all of the same parties."""
        named = sorted(self._visible)
        owners = {self._documents[at].identity[0] for at in named}
        rows = sum(self._documents[at].end - self._documents[at].start for at in named)
        if rows < self._passing or not any(owners) or not (is_chosen or len(owners) == 1):
            return None
        if not is_chosen and unknown_names(self._question, self._corpus, []):
            return None
        cards = {at: self._documents[at].card for at in named}
        sides, references, missing = self._in_periods(cards, "The")
        scope = self._scope(sides, references)
        return replace(scope, missing_periods=missing.missing_periods, covered=missing.covered)

    def _in_periods(
        self, cards: dict[int, Card], whose: str
    ) -> tuple[list[Side], list[Reference], Scope]:
        """Weigh documents by period. Return too the periods that did that, and any that lack."""
        sides, references = weigh_by_period(cards, self._periods), []
        if sides and any(card.type.value in types.PERIODIC for card in cards.values()):
            latest = max(cards[at].year or 0 for side in sides for at in side if side[at] == 1)
            # A later year is what a forecast is about.
            past = (each for each in self._periods if (each.year or 0) <= latest)
            references = [Reference(each.start, each.end) for each in past]
        missing = Scope("")
        if not (sides and covers(list(cards.values()), self._periods)):
            years = tuple(sorted({str(each.year) for each in self._periods if each.year}))
            covered = f"{whose} documents cover {covered_periods(list(cards.values()))}."
            missing = Scope("", missing_periods=years, covered=covered)
        return sides or weigh_by_period(cards, []), references, missing

    def _by_title(self, mentions: Sequence[Mention]) -> Scope | None:
        """Find a long title or a file's name, given in full."""
        by_title, found = self._corpus.cards.by_title, list[tuple[Reference, list[int]]]()
        for first, word in enumerate(self._words):
            if found and word.start < found[-1][0].end:
                continue
            for last in reversed(range(first + 1, min(first + _LONGEST_TITLE, len(self._words)))):
                key = " ".join(each.key for each in self._words[first : last + 1])
                start, end = word.start, self._words[last].end
                named = [at for at in by_title.get(key, ()) if at in self._visible]
                if named and self._is_cited(start, end, named, mentions):
                    found.append((Reference(start, end, self._stand_in(named)), named))
                    break
        if not found:
            return None
        references = [reference for reference, _ in found]
        references += [
            Reference(t.start, t.end) for t in self._type_words if self._adjoins(t, references)
        ]
        return self._scope([dict.fromkeys(named, 1.0) for _, named in found], references)

    def _is_cited(
        self, start: int, end: int, named: list[int], mentions: Sequence[Mention]
    ) -> bool:
        """Tell a title that is given as a source from one that is only the question's topic."""
        text, card = self._question[start:end], self._documents[named[0]].card
        if key_of(text) != key_of(card.title.value):
            return "." in text  # a file's name
        is_quoted = self._question[max(0, start - 1)] in "\"“'‘"
        is_introduced = any(0 <= start - each.end <= 2 for each in self._type_words)
        return (is_quoted or is_introduced) and not (card.parties and mentions)

    def _by_parties(self, mentions: Sequence[Mention]) -> Scope | None:
        """Find the documents of the parties that are named; for a comparison, those of each."""
        has_type = any(each.type == types.AGREEMENT for each in self._type_words)
        mentions = [each for each in mentions if has_type or each.match > Match.PREAMBLE]
        groups = list(self._groups(mentions))
        if not groups:
            return None
        sides, references, is_firm, missing = list[Side](), list[Reference](), False, Scope("")
        for named, own in groups:
            named, typed = self._of_type(named, own)
            cards = {at: self._documents[at].card for at in named}
            is_report = any(card.type.value in types.PERIODIC for card in cards.values())
            stand_in = "the company" if is_report else "a party"
            references += [*typed, *(Reference(m.start, m.end, stand_in) for m in own)]
            whose = f"{self._question[own[0].start : own[0].end]}'s"
            weighed, periods, lacking = self._in_periods(cards, whose)
            others, is_their_own = self._mentioning(own, named)
            if not typed and is_their_own:
                weighed[0] |= dict.fromkeys(others, _ONLY_MENTIONS)
            sides, references = [*sides, *weighed], [*references, *periods]
            missing = lacking if lacking.covered else missing
            is_firm |= bool(typed) or is_their_own
        scope = self._scope(sides, references, is_firm=is_firm)
        missing = missing if is_firm else Scope("")
        return replace(scope, missing_periods=missing.missing_periods, covered=missing.covered)

    def _groups(self, mentions: Sequence[Mention]) -> Iterator[tuple[list[int], list[Mention]]]:
        """Yield the documents that most mentions fit, with those mentions; then do so for the rest."""
        is_first = True
        while mentions:
            votes: Counter[int] = Counter()
            for mention in mentions:
                length = len(words(self._question[mention.start : mention.end]))
                votes.update({at: _vote(m, length) for at, m in mention.documents.items()})
            most = max(votes.values())
            named = [at for at, vote in votes.items() if vote == most]
            own = [each for each in mentions if named[0] in each.documents]
            if is_first and not self._is_enough(own, named):
                return
            named = [at for at in named if all(at in each.documents for each in own)]
            yield named, own
            known = {
                w for at in named for w in self._documents[at].names | self._documents[at].stems
            }
            mentions = [
                each
                for each in mentions
                if each not in own
                and each.match in (Match.WHOLE, Match.BEGINNING, Match.ABBREVIATION)
                and not self._is_within(each, known)
            ]
            is_first = False

    def _is_within(self, mention: Mention, known: set[str]) -> bool:
        text = self._question[mention.start : mention.end]
        return set(stems_of(text)) <= known or set(key_of(text).split()) <= known

    def _is_enough(self, own: Sequence[Mention], named: list[int]) -> bool:
        """A piece of a name counts only beside a word for the document, or if no other has it."""
        match = max(each.documents[named[0]] for each in own)
        if match >= Match.BEGINNING or match == Match.ABBREVIATION:
            return True
        is_typed = bool(self._of_type(named, own)[1])
        stems = {s for each in own for s in stems_of(self._question[each.start : each.end])}
        is_title = stems <= set(stems_of(self._documents[named[0]].card.title.value))
        return not is_title and (
            is_typed or (match == Match.PART and self._is_distinctive(own, named))
        )

    def _mentioning(self, own: Sequence[Mention], named: list[int]) -> tuple[set[int], bool]:
        """Return the documents of no party that have a name, and whether they seldom have it."""
        names = (self._question[each.start : each.end] for each in own)
        rows = np.concatenate([rows_with(" ".join(name_words(x)), self._corpus) for x in names])
        starts = np.array([each.start for each in self._documents])
        counts: Counter[int | None] = Counter()
        for row, at in zip(
            rows.tolist(), (starts.searchsorted(rows, "right") - 1).tolist(), strict=True
        ):
            counts[at if at >= 0 and row < self._documents[at].end else None] += 1
        others = {
            at for at in counts if at in self._visible and not self._documents[at].card.parties
        }
        inside = sum(counts[at] for at in named)
        outside = counts[None] + sum(counts[at] for at in others)
        return others, inside >= _CONCENTRATED * (inside + outside)

    def _is_distinctive(self, own: Sequence[Mention], named: list[int]) -> bool:
        """Tell whether some words are seldom met outside some documents."""
        rows = rows_with(self._question[own[0].start : own[0].end], self._corpus)
        documents = [self._documents[at] for at in named]
        inside = sum(int(((rows >= each.start) & (rows < each.end)).sum()) for each in documents)
        return inside >= _CONCENTRATED * len(rows)

    def _of_type(
        self, named: list[int], own: Sequence[Mention]
    ) -> tuple[list[int], list[Reference]]:
        """Narrow a party's documents by a type and any words of a title. Return those words too."""
        parties = [Reference(each.start, each.end) for each in own]
        for word in self._type_words:
            fitting = [at for at in named if self._is_called(at, word)]
            known = {stem for at in fitting for stem in self._documents[at].stems}
            reference = self._with_title(word, known, self._stand_in(fitting)) if fitting else None
            is_generic = self._key(word) in _GENERIC_TYPE_WORDS or word.type in types.PERIODIC
            if reference and (is_generic or self._adjoins(reference, parties)):
                asked = set(stems_of(self._question[reference.start : reference.end]))
                shared = {at: len(asked & self._documents[at].stems) for at in fitting}
                fitting = [at for at in fitting if shared[at] == max(shared.values())]
                others = [
                    t for t in self._type_words if self._adjoins(t, [reference]) and t != word
                ]
                extra = [
                    self._with_title(t, known, "") for t in others if self._is_called(fitting[0], t)
                ]
                return fitting, [self._with_parties(reference, fitting, parties), *extra]
        return named, []

    def _is_called(self, at: int, word: TypeWord) -> bool:
        document = self._documents[at]
        is_generic = word.type != types.AGREEMENT or self._key(word) in _GENERIC_TYPE_WORDS
        is_in_name = set(stems_of(self._key(word))) <= document.stems
        return (is_generic and word.fits(document.card.type.value)) or is_in_name

    def _with_title(self, word: TypeWord, known: set[str], stand_in: str) -> Reference:
        """Extend a type to the left, over capitalised words and those of the documents' names."""
        start = word.start
        for before in reversed([each for each in self._words if each.end <= word.start]):
            is_capital = before.start > 0 and before.surface[0].isupper()
            if before.key in _IN_A_TITLE and before.surface.islower():
                continue
            is_known = before.key not in ANY_STOPWORD and set(stems_of(before.surface)) <= known
            is_joined = len(words(self._question[before.end : start])) == 0
            if not (is_known or (is_capital and is_joined and before.key != "the")):
                break
            start = before.start
        return Reference(start, word.end, stand_in)

    def _with_parties(
        self, title: Reference, named: list[int], parties: list[Reference]
    ) -> Reference:
        """Extend a title to the right, over its parties and other names from the preamble."""
        known = {name for at in named for name in self._documents[at].names}
        end = title.end
        for word in self._words:
            is_party = any(each.start <= word.start < each.end for each in parties)
            is_listed = "between" in self._question[title.end : word.start]
            is_name = not word.surface.islower() and (is_listed or word.key in known | _IN_A_TITLE)
            if word.start >= end and (is_party or is_name):
                if not _NEXT_PARTY.fullmatch(self._question, end, word.start):
                    break
                end = word.end
        return title._replace(end=end)

    def _by_type(self) -> Scope | None:
        """Find a name such as "the travel policy", where a question looks into that document."""
        for word in self._type_words:
            run = self._run_before(word)
            start = run[0].start if run else word.start
            end = max([word.end, *(p.end for p in self._periods if 0 < p.start - word.end <= 1)])
            is_dated = any(start <= each.start < end for each in self._periods)
            is_source = _POINTS_INTO.match(self._question, start) or _SAYS.match(
                self._question, end
            )
            wanted = {s for w in run if not periods_in(w.surface) for s in stems_of(w.surface)}
            named = [
                at
                for at in sorted(self._visible)
                if self._is_called(at, word) and wanted <= self._documents[at].stems
            ]
            if named and (is_dated or (is_source and (wanted or len(named) == 1))):
                cards = {at: self._documents[at].card for at in named}
                reference = Reference(start, end, self._stand_in(named))
                sides, periods, missing = self._in_periods(cards, "Those")
                scope = self._scope(sides, [reference, *periods])
                return replace(
                    scope, missing_periods=missing.missing_periods, covered=missing.covered
                )
        return None

    def _run_before(self, word: TypeWord) -> list[Word]:
        before = [each for each in self._words if each.end <= word.start]
        stops = [at for at, each in enumerate(before) if each.key in ANY_STOPWORD]
        return before[stops[-1] + 1 :] if stops else before

    def _by_period(self) -> Scope:
        """Prefer, of each series of editions, those of the year that is asked for."""
        weights: Side = {}
        editions = self._corpus.cards.editions if any(p.year for p in self._periods) else {}
        for members in {tuple(each) for each in editions.values()}:
            cards = {at: self._documents[at].card for at in members if at in self._visible}
            for side in weigh_by_period(cards, self._periods) if cards else ():
                weights |= {at: weight for at, weight in side.items() if weight == 1}
        scope = self._scope([weights], [], is_firm=False)
        return replace(scope, reference=", ".join(map(str, self._periods)) if weights else "")

    def _scope(
        self, sides: Sequence[Side], references: Sequence[Reference], *, is_firm: bool = True
    ) -> Scope:
        question, joined = self._question, merged(self._question, references)
        documents: dict[int, ScopedDocument] = {}
        for side, weights in enumerate(sides):
            for at, weight in weights.items():
                each = self._documents[at]
                [first] = self._corpus.passages([each.start])
                documents.setdefault(at, ScopedDocument(first.blank, each.card.label, weight, side))
        named = [each for each in joined if each.stand_in.startswith("this")]
        named = named or [each for each in references if each.stand_in]
        subject = subject_of(question, joined) if is_firm else question
        has_parties = any(self._documents[at].card.parties for at in self._visible)
        taken = [(each.start, each.end) for each in joined]
        return Scope(
            subject=subject if stems_of(subject) else question,
            reference=", ".join(question[each.start : each.end] for each in joined if named),
            names=tuple(question[each.start : each.end] for each in named),
            documents=tuple(sorted(documents.values(), key=lambda each: -each.weight)),
            is_firm=is_firm,
            unknown_names=tuple(
                unknown_names(question, self._corpus, taken) if has_parties else ()
            ),
        )

    def _stand_in(self, named: Sequence[int]) -> str:
        kind = self._documents[named[0]].card.type.value
        return f"this {'report' if kind in types.PERIODIC else kind or 'document'}"

    def _adjoins(self, span: TypeWord | Reference, others: Sequence[Reference]) -> bool:
        periods = [Reference(each.start, each.end) for each in self._periods]
        together = merged(self._question, [Reference(span.start, span.end), *others, *periods])
        own = next(each for each in together if each.start <= span.start < each.end)
        return any(own.start <= each.start < own.end for each in others)

    def _key(self, word: TypeWord) -> str:
        return key_of(self._question[word.start : word.end])


def _vote(match: Match, length: int) -> int:
    """Weigh a mention by its length in words. A whole name and its beginning count alike."""
    return {Match.PREAMBLE: 1, Match.PART: 2, Match.ABBREVIATION: 3}.get(match, 4) * length
