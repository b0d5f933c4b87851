"""Synthetic test questions. The LLM writes each from one sentence, which becomes its label."""

import random
from contextlib import suppress
from typing import NamedTuple

from rag.core.documents import OnProgress, Passage, Progress
from rag.core.errors import NotFoundError
from rag.evaluate.questions.records import Label, Question
from rag.models.llm import Llm, UnusableReplyError
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.retriever import EMPTY
from rag.text.sentences import sentences
from rag.text.words import key_of, words

_SYSTEM = (
    "You write test questions for a search engine. Write one question that the given sentence "
    "answers. It must make sense to someone who has not seen the passage, so name what it is "
    "about. Use the passage's language. Reply with the question alone."
)
_MIN_SENTENCE_WORDS = 6


class Drafts(NamedTuple):
    """Model-labelled questions, and how many replies were not usable as one."""

    questions: list[Question]
    unusable: int


def draft_questions(
    corpus: Corpus, llm: Llm, count: int, seed: int | None, on_progress: OnProgress
) -> Drafts:
    """Draft a question on each of some passages, chosen at random."""
    if not corpus.size:
        raise NotFoundError(EMPTY)
    rng, questions = random.Random(seed), dict[str, Question]()
    passages = corpus.passages(rng.sample(range(corpus.size), min(count, corpus.size)))
    for done, passage in enumerate(passages):
        on_progress(Progress(f"Question {done + 1} of {len(passages)}", done / len(passages)))
        sentence = rng.choice(_candidate_sentences(passage))
        request = f"Passage:\n{passage.text_in_context}\n\nSentence:\n{sentence}"
        messages = [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": request}]
        with suppress(UnusableReplyError):  # it is counted below
            if text := _question_in(llm.reply(messages)):
                labels = (Label(passage.document, sentence),)
                questions.setdefault(text, Question(text, text, labels, origin="model"))
    return Drafts(list(questions.values()), len(passages) - len(questions))


def _candidate_sentences(passage: Passage) -> list[str]:
    found = (passage.text[start:end] for start, end in sentences(passage.text))
    return [each for each in found if len(words(each)) >= _MIN_SENTENCE_WORDS] or [passage.text]


def _question_in(reply: str) -> str:
    lines = (
        line.strip(' "“”*').removeprefix("Question:").strip(' "“”*') for line in reply.split("\n")
    )
    return next((line for line in lines if line.endswith(("?", "？", "؟")) and key_of(line)), "")
