import math
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Okapi

from rag.retrieve.index.bm25 import K1, B, Bm25Index, Postings, index_postings
from rag.retrieve.index.numbering import Interleaving
from rag.text.index_terms import QueryTerm

WORDS = st.sampled_from(list("abcdefgh"))


class LuceneIdf(BM25Okapi):
    def _calc_idf(self, nd):
        self.idf = {
            w: math.log(1 + (self.corpus_size - n + 0.5) / (n + 0.5)) for w, n in nd.items()
        }


@given(st.lists(st.lists(WORDS, min_size=1, max_size=30), min_size=1, max_size=20), st.sets(WORDS))
def test_scores_agree_with_rank_bm25(corpus, query):
    postings = [(w, row, n) for row, words in enumerate(corpus) for w, n in Counter(words).items()]
    terms, rows, counts = zip(*postings, strict=True)
    vocabulary = sorted(set(terms))
    batch = np.array(rows), np.searchsorted(vocabulary, terms), np.array(counts)
    postings = Postings(vocabulary, index_postings([batch], len(vocabulary), len(corpus)))
    nothing, none = Postings([], index_postings([], 0, 0)), np.empty(0, np.intp)
    index = Bm25Index(postings, nothing, Interleaving(len(corpus), none, none))
    scores = np.zeros(len(corpus))
    for term in index.score([QueryTerm(word, frozenset([word])) for word in query]):
        scores[term.rows] += term.scores
    assert np.allclose(scores, LuceneIdf(corpus, k1=K1, b=B).get_scores(query), rtol=1e-5)
