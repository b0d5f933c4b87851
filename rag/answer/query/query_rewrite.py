"""Understanding a question: making a follow-up stand alone, and splitting a compound one."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import regex
from pydantic import BaseModel, ValidationError

from rag.answer.generate.prompt_injection import escape_prompt_markers
from rag.answer.verify.exact_match import unsupported_literals
from rag.core.errors import ModelUnavailableError
from rag.models.llm import Llm
from rag.text.index_terms import stems_of
from rag.text.token_counts import estimate_tokens
from rag.text.words import words

MAX_PARTS = 4

_PLAN_PROMPT = (
    "You prepare the user's last question for a search. Never answer it. Reply in JSON, in the "
    "question's language. standalone: the question, with every pronoun or gap that points to the "
    "conversation replaced by what it means; if it stands alone already, repeat it. parts: if it "
    "asks several separate things, one standalone question for each; otherwise an empty list. A "
    "comparison is one question."
)
_HYDE_PROMPT = (
    "Write a paragraph of three sentences that could stand in a document and answers the question, "
    "in its language. Guess freely: it is only used to search with."
)
_PLAN_TOKENS, _HYDE_TOKENS = 200, 120
_WH = "who|whom|whose|what|which|when|where|why|how|wer|was|wann|wo|warum|wie|welche[mnrs]?"
_AUXILIARY = "is|are|was|were|do|does|did|can|could|will|should|must|has|have"
_QUESTION_START = regex.compile(
    rf"\W*(?:\w+\s+)?(?:{_WH})\b|\W*(?:{_AUXILIARY})\b", regex.IGNORECASE
)
_INSTRUCTION = regex.compile(
    rf"(?i)(?!{_WH}|in |at |by |for |to |on )\w+\s+(?:{_WH})\b"
)  # "Say who…"
_BETWEEN_QUESTIONS = regex.compile(r"(?<=\?)\s+(?=[\w¿])|(?<=？)\s*(?=\w)")
_AND = regex.compile(
    rf"(?:[,;]?(?<!\s)\s++(?:and|und)|;)\s+(?:also,?\s+)?(?=(?:(?:in|at|by|for|to|on)\s+)?(?:{_WH})\b(?!\s+born))"
)
_LEADING_AND = regex.compile(r"^(?:(?:and|also|und),?\s+)+", regex.IGNORECASE)
_RELATIVE_CLAUSE = regex.compile(
    r"\w\w,?\s++(?<!\b(?:in|at|by|for|to|on|of|from)\s+)(?:who|which|whose|where|that)\b"
)
_COMPARISON = regex.compile(rf"\b(?:between|both|zwischen)\s+(?:{_WH})\b")
_CONJUNCTION = regex.compile(
    r"\b(?:and|also|und|et|y|as well as|plus)\b|[?？;；]\s*\w|[和及]", regex.IGNORECASE
)
_PAIR = regex.compile(r"\b(?:between|zwischen)\b[^?？;]*?\b(?:and|und)\b")  # joins no questions
_MIN_PART_WORDS = 3


class QueryPlan(NamedTuple):
    """The questions to answer, notes for the user, and who decided on the questions."""

    questions: list[str]
    notes: tuple[str, ...] = ()
    planned_by: Literal["rules", "model", "user"] = "rules"


class _PlanReply(BaseModel):
    standalone: str
    parts: list[str]


def plan_query(question: str, history: Sequence[str], llm: Llm | None) -> QueryPlan:
    """Ask the model, if there is one and anything to decide; otherwise split by rule."""
    by_rule = QueryPlan(split_by_rules(question))
    if llm is None or not (history or _CONJUNCTION.search(_PAIR.sub("", question))):
        return by_rule
    llm = llm.using(max_tokens=_PLAN_TOKENS, temperature=0)
    lines, budget = list(history), llm.context() - llm.settings.max_tokens
    while lines and estimate_tokens("\n".join([_PLAN_PROMPT, *lines, question])) > 0.9 * budget:
        lines.pop(0)
    asked = escape_prompt_markers("\n".join([*lines, f"Last question: {question}"]))
    messages = [{"role": "system", "content": _PLAN_PROMPT}, {"role": "user", "content": asked}]
    try:
        reply = _PlanReply.model_validate_json(
            llm.reply(messages, schema=_PlanReply.model_json_schema())
        )
    except ModelUnavailableError as error:
        return by_rule._replace(notes=(str(error),))
    except ValidationError:
        unreadable = "The model's rewrite was unreadable, so rules were used."
        return by_rule if llm.stop.is_set() else by_rule._replace(notes=(unreadable,))
    parts = list(dict.fromkeys(" ".join(part.split()) for part in reply.parts))
    standalone = " ".join(reply.standalone.split()) if history else question
    for questions in (
        parts if len(parts) > 1 and _CONJUNCTION.search(question) else [],
        split_by_rules(standalone),
    ):
        if _is_faithful_rewrite(questions, question, asked):
            return QueryPlan(questions, planned_by="model")
    return by_rule._replace(
        notes=("The model's rewrite changed the question, so rules were used.",)
    )


def split_by_rules(question: str) -> list[str]:
    """Split at question marks, and where "and" opens another question."""
    pieces = _BETWEEN_QUESTIONS.split(question.strip())
    pieces = [part for piece in pieces for part in _split_at_and(_LEADING_AND.sub("", piece))]
    are_questions = all(
        len(words(piece)) >= _MIN_PART_WORDS
        and (_QUESTION_START.match(piece) or piece.endswith("？"))
        and not (piece.endswith(".") and _INSTRUCTION.match(piece))
        for piece in pieces
    )
    if not (are_questions and 1 < len(pieces) <= MAX_PARTS):
        return [question]
    ended = (piece if piece[-1] in "?？" else piece.rstrip(".") + "?" for piece in pieces)
    return [piece[0].upper() + piece[1:] for piece in ended]


def hyde_document(question: str, llm: Llm) -> str:
    """Have the model write a passage like the one that is sought (HyDE)."""
    messages = [{"role": "system", "content": _HYDE_PROMPT}, {"role": "user", "content": question}]
    return " ".join(llm.using(max_tokens=_HYDE_TOKENS).reply(messages).replace('"', " ").split())


def _split_at_and(piece: str) -> list[str]:
    """Leave "the man who sang and who danced" whole, and "when and where", and any quotation."""
    parts = _AND.split(piece)
    is_whole = any(
        _RELATIVE_CLAUSE.search(part) or _COMPARISON.search(part) or part.count('"') % 2
        for part in parts[:-1]
    )
    return [piece] if is_whole else parts


def _is_faithful_rewrite(questions: list[str], original: str, context: str) -> bool:
    """A rewrite must still ask, keep most of the words, and invent no name or number."""
    wanted, joined = set(stems_of(original)), " ".join(questions)
    return (
        0 < len(questions) <= MAX_PARTS
        and all(stems_of(each) for each in questions)
        and (not _is_question(original) or all(_is_question(each) for each in questions))
        and not any(unsupported_literals(context, each, with_names=True) for each in questions)
        and not unsupported_literals(joined, original, with_names=True)
        and 3 * len(wanted & set(stems_of(joined))) >= 2 * len(wanted)
    )


def _is_question(text: str) -> bool:
    return bool(_QUESTION_START.match(text)) or text.endswith(("?", "？"))
