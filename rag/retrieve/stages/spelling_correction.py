"""Spelling correction: a word that no passage has counts as the one spelt most like it."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from rag.retrieve.query_context import QueryContext
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Stage, Toggle
from rag.text.index_terms import QueryTerm, stem
from rag.text.words import words


class SpellingCorrection(Stage):
    """Forgives typos."""

    name = "fuzzy"
    label = "Spelling correction"
    switch = "fuzzy"
    controls: ClassVar[Controls] = {
        "fuzzy": Toggle(
            "Forgive typos",
            "A word that no passage has counts as the one spelt most like it.",
            "Catalogue and desk",
        )
    }

    def run(self, ranking: Ranking) -> None:
        """Add the corrected words to the query."""
        context = ranking.context
        ranking.context = context.memoized("corrected", partial(_corrected, context))


def _corrected(context: QueryContext) -> QueryContext:
    index, corrections = context.corpus.bm25, {}
    for typed in (each for each in context.unknown if not each.word.isdigit()):
        if root := index.nearest_term({typed.word, *typed.variants}):
            [term] = index.score([QueryTerm(root, frozenset([root]))])
            [passage] = context.passages([int(term.rows[0])])
            keys = (word.key for word in words(passage.text_in_context))
            spelling = next((key for key in keys if stem(key, passage.language) == root), root)
            corrections[typed.word] = term._replace(word=spelling)
    if not corrections:
        return context
    return replace(context, added=tuple(corrections.values()), corrected=tuple(corrections))
