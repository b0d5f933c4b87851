"""Names without capitals: identifiers, technical phrases, and scripts that have no case."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import regex

from rag.core.graph import NameSpan
from rag.graph.extraction.proper_nouns import ParsedSentence, name_span
from rag.text.words import Word, is_unspaced, words

_CODE = regex.compile(
    r"(?<![\w-])(?=[A-Za-z-]*\d)(?:[A-Za-z]+\d[A-Za-z\d]*|[A-Z]+)(?:-[A-Z\d][A-Za-z\d]*)*(?!\w)"
)
_KATAKANA = regex.compile(r"\p{Katakana}[\p{Katakana}ー・]{2,}")
_ORGANISATION = regex.compile(r"^.{2,8}?(?:公司|集团|大学|学院|银行|医院|研究所|委员会|联盟|协会)")
# Common Chinese surnames that seldom start another word.
_SURNAMES = frozenset("王李张刘陈杨黄赵吴徐孙朱胡郭郑梁宋唐韩冯邓曹彭潘袁蔡蒋吕魏沈姚卢崔谭廖贾邹")
_BEFORE_A_NOUN = frozenset(
    {"a", "an", "the", "of", "in", "for", "with", "by", "on", "its", "their"}
)
_MIN_PHRASE_CHARS = 12  # shorter phrases are mostly everyday words


def find_identifiers(text: str) -> Iterator[NameSpan]:
    """Yield identifiers. However one is hyphenated, it is an alias of its bare form."""
    for match in _CODE.finditer(text):
        parts = [word.key for word in words(match[0])]
        bare = NameSpan("".join(parts), match[0], "code", *match.span())
        if 3 <= len(bare.key) <= 32:
            yield bare
            if len(parts) > 1:
                yield bare._replace(key=" ".join(parts), kind="spelling", refers_to=bare.key)


def find_keyphrases(
    text: str, sentence: ParsedSentence, stop: frozenset[str]
) -> Iterator[NameSpan]:
    """Yield runs of words between function words. The corpus keeps those that recur."""
    for match in _KATAKANA.finditer(text, sentence.start, sentence.end):
        run = [word for word in sentence.words if match.start() <= word.start < match.end()]
        yield name_span(text, run, "term")
    for before, run in _content_word_runs(text, sentence, stop):
        if is_unspaced(run[0].key):
            yield from _cjk_names(text, run)
        elif not run[0].surface.islower():  # a script with spaces but no case
            yield from (name_span(text, pair, "phrase") for pair in pairwise(run))
        elif before in _BEFORE_A_NOUN and 2 <= len(run) <= 3 and _is_technical(run):
            yield name_span(text, run, "phrase")


def _is_technical(run: list[Word]) -> bool:
    has_verb = run[-1].key.endswith(("ed", "ly")) or run[0].key.endswith("ly")
    return not has_verb and run[-1].end - run[0].start >= _MIN_PHRASE_CHARS


def _cjk_names(text: str, run: list[Word]) -> Iterator[NameSpan]:
    for first, word in enumerate(run[:-2]):
        if word.key in _SURNAMES:
            yield name_span(text, run[first : first + 3], "person")
    if organisation := _ORGANISATION.match("".join(word.surface[0] for word in run)):
        yield name_span(text, run[: organisation.end()], "term")
    elif 3 <= len(run) <= 8:  # pairs of characters are mostly everyday words
        yield name_span(text, run, "phrase")


def _content_word_runs(
    text: str, sentence: ParsedSentence, stop: frozenset[str]
) -> Iterator[tuple[str, list[Word]]]:
    """Yield each run of plain content words, with the word before it."""

    def script(word: Word) -> str | None:
        if word.key in stop or word.surface != word.surface.lower() or word.key[0].isdigit():
            return None
        if is_unspaced(word.key):
            return None if "ぁ" <= word.key <= "ヿ" else "unspaced"  # kana
        return "spaced" if len(word.key) > 2 else None

    before = ""
    for kind, group in groupby(sentence.words, script):
        run: list[Word] = []
        for word in group:
            if kind and run and text[run[-1].end : word.start] not in ("", " ", "-", "\n", "·"):
                yield before, run
                before, run = "", []
            run.append(word)
        if kind:
            yield before, run
        before = run[-1].key
