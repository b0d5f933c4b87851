"""Reading a question about a sheet's rows: count, filter, group, add up and sort."""

import regex

from rag.core.tables import Aggregate, Condition, RowQuery
from rag.tables.lookup import FILLER
from rag.tables.series import terms_of
from rag.tables.sheets import Sheet
from rag.text.limits import limits_in
from rag.text.periods import MONTHS, periods_in
from rag.text.typed_values import date_in
from rag.text.words import key_of

_COUNT = regex.compile(
    r"(?i)\b(?:how\s+many|(?:number|count)\s+of|count)(?=\s+(?P<noun>\w+(?:\s+\w+)?))"
)
_EXTREME = regex.compile(
    r"(?i)\b(?:(?P<most>most|highest|largest|biggest|greatest|top|maximum|best)"
    r"|least|fewest|lowest|smallest|bottom|minimum)\b(?:\s+(?P<limit>\d\d?|two|three|five|ten)\b)?"
)
_BY_PRICE = {"cheapest": "lowest price", "most expensive": "highest price", "cost": "price"}
_AGGREGATE = regex.compile(r"(?i)\b(?:(?P<avg>average|mean)|total|sum|altogether)\b")
_GROUP = regex.compile(r"(?i)\b(?:by|per|for\s+each|each|every)\s+(\w+(?:\s+\w+)?)")
_WHICH = regex.compile(r"(?i)\b(?:which|who|what(?!\s+(?:is|was|are|were)\b))\s*(\w+)?")
_NEGATED = regex.compile(
    r"(?i)\b(?:not|neither|never|except|excluding|other than|aren t|isn t)(?: \w+)? $"
)
_LOGIC = regex.compile(r"\b(?:no|not|neither|never|without|except|excluding|unless|or|nor)\b")
_OF_SIZE = regex.compile(r"(?i)\b(?:value|amount|worth|size|spent|largest|smallest|biggest)\b")
_PLAIN_WORDS = terms_of(
    "rows entries records items list receive received place placed sort rank still now sheet table "
    "per each every ones different distinct unique"
)
_IN_MONTH = regex.compile(rf"(?i)\bin\s+(?:((?:{'|'.join(MONTHS)})[a-z]*)\s+)?((?:19|20)\d\d)\b")
_NUMBERS = {"two": 2, "three": 3, "five": 5, "ten": 10}
_LONGEST_VALUE = 60


def asks_about_rows(subject: str) -> bool:
    """Tell whether a question has a word for counting, adding up or ranking."""
    return "cheapest" in subject or any(x.search(subject) for x in (_COUNT, _EXTREME, _AGGREGATE))


def read_row_query(question: str, subject: str, sheet: Sheet) -> tuple[RowQuery, int] | None:
    """Read a question as a query of a sheet, if the sheet accounts for all of its words.

    Return too how many of those words name its columns and values.
    """
    for said, meant in _BY_PRICE.items() if "price" in map(str.lower, sheet.names) else ():
        subject = regex.sub(rf"(?i)\b{said}s?\b", meant, subject)
    years = {each.year for each in periods_in(question) if each.year}
    limits, rest = _limits(subject, sheet, years)
    dates, rest = _dates(question, rest, sheet)
    values, rest = _values(rest, sheet)
    conditions, which = (*limits, *dates, *values), _WHICH.search(rest)
    if _LOGIC.search(rest):
        return None
    query = _query(rest, sheet, years)
    if query is None or not _suits(query, conditions, sheet, years):
        return None
    asked = terms_of(_AGGREGATE.sub(" ", _COUNT.sub(" ", _EXTREME.sub(" ", rest))))
    # A sheet need not say what its rows are, as in "Which nominee…".
    kind = terms_of(which[1] or "") if query.order and which else frozenset()
    known = terms_of(" ".join([sheet.caption, *sheet.names])) | FILLER | _PLAIN_WORDS | kind
    if asked - known or not (asked - FILLER or conditions):
        return None
    used = (sheet.names[at] for at in (query.column, query.group) if at is not None)
    score = len(conditions) + len(asked & terms_of(" ".join(used)))
    # In a long report, "How many employees…" is no count of the rows under "Employees".
    is_guess = sheet.is_one_of_many and (
        not score or (query.aggregate == "count" and not conditions)
    )
    return None if is_guess else (query._replace(conditions=conditions), score)


def _query(text: str, sheet: Sheet, years: set[int]) -> RowQuery | None:
    extreme, count, total = (each.search(text) for each in (_EXTREME, _COUNT, _AGGREGATE))
    group = _text_column("".join(_GROUP.findall(text)[:1]), sheet)
    # "How many units…" adds a column up, and "How many orders…" counts rows.
    column = _figure_column(count["noun"] if count else text, sheet, years)
    aggregate: Aggregate = "count" if column is None else "avg" if total and total["avg"] else "sum"
    counted = _text_column(count["noun"].split()[0], sheet) if count and column is None else None
    if counted is not None and len({*sheet.columns[counted]}) < len(sheet.columns[counted]):
        aggregate, column = "distinct", counted
    if not extreme:
        is_meant = count or (total and column is not None)
        return RowQuery(aggregate, column, (), group) if is_meant else None
    if group is None and (which := _WHICH.search(text)):
        group = _text_column(which[1] or "", sheet)
    if column is None and not group:
        return None
    limit = _NUMBERS.get((extreme["limit"] or "").lower()) or int(extreme["limit"] or 1) or 1
    return RowQuery(aggregate, column, (), group or 0, "DESC" if extreme["most"] else "ASC", limit)


def _suits(
    query: RowQuery, conditions: tuple[Condition, ...], sheet: Sheet, years: set[int]
) -> bool:
    """Add no statement's rows up, and pass over no year that is asked for."""
    if sheet.is_by_period:
        return bool(query.order and query.column is not None and not conditions)
    said = " ".join([sheet.caption, *(str(x) for each in conditions for x in each.values)])
    return all(str(year) in said for year in years)


def _limits(subject: str, sheet: Sheet, years: set[int]) -> tuple[list[Condition], str]:
    """Find the limits on figures that a question sets. Return too the rest of it."""
    conditions = []
    for limit in reversed(limits_in(subject)):
        after = subject[limit.end :].split()[:1]
        near = " ".join([*subject[: limit.start].split()[-2:], *after])
        column = _figure_column(near, sheet, years)
        if column is None:
            column = _figure_column("price" if limit.is_money else "value", sheet, years)
        if column is not None:
            conditions += [Condition(column, sign, (value,)) for sign, value in limit.tests]
            subject = subject[: limit.start] + subject[limit.end :]
    return conditions, subject


def _dates(question: str, subject: str, sheet: Sheet) -> tuple[list[Condition], str]:
    """Find a month or a year that is asked for, if the sheet has one column of dates."""
    columns = [at for at, own in enumerate(sheet.columns) if all(date_in(x) for x in own if x)]
    found = _IN_MONTH.findall(question)
    if len(columns) != 1 or len(found) != 1 or len(periods_in(question)) != 1:
        return [], subject
    [(month, year)] = found
    start = f"{year}-{MONTHS.index(month[:3].lower()) + 1:02}" if month else year
    return [Condition(columns[0], "^@", (start,))], _IN_MONTH.sub(" ", subject)


def _values(subject: str, sheet: Sheet) -> tuple[list[Condition], str]:
    """Find the cells' texts that a question names, longest first. Return too the rest of it."""
    text, conditions = f" {key_of(subject)} ", []
    for at, column in enumerate(sheet.columns):
        texts = {x for x in column if isinstance(x, str) and len(x) <= _LONGEST_VALUE}
        named, negation = list[str](), None
        for value in sorted(texts, key=lambda each: (-len(each), each)):
            key = f" {key_of(value)} "
            if key in text and terms_of(value) and key_of(value) != key_of(sheet.names[at]):
                negation = negation or _NEGATED.search(text[: text.index(key) + 1])
                named += sorted(each for each in texts if f" {key_of(each)} " == key)
                text = text.replace(key, " ")
        if named:
            conditions.append(Condition(at, "<>" if negation else "=", tuple(named)))
            text = text.replace(negation[0], "") if negation else text
            text = regex.sub(r" n?or ", " ", text, count=len(named) - 1) if named[1:] else text
    return conditions, text


def _figure_column(words: str, sheet: Sheet, years: set[int]) -> int | None:
    """Find the one column of figures that some words name, in the year that is asked for."""
    # "Votes for" and "Votes against" differ only in a little word.
    asked, said = terms_of(words), set(key_of(words).split())
    scores = {}
    for at in (each for each in sheet.numeric if sheet.is_of(each, years)):
        own, little = terms_of(sheet.names[at]), set(key_of(sheet.names[at]).split())
        shared = len(asked & own) + len(said & little & {"for", "against"})
        scores[at] = (shared, -len(own - asked))
    best = [at for at in scores if scores[at] == max(scores.values())]
    if len(best) != 1:
        return None
    shared, unsaid = scores[best[0]]
    is_only = len(scores) == 1 and _OF_SIZE.search(words)
    is_of_year = years and sheet.is_by_period and not unsaid
    return best[0] if (shared and unsaid >= -1) or is_only or is_of_year else None


def _text_column(words: str, sheet: Sheet) -> int | None:
    named = (at for at, name in enumerate(sheet.names) if terms_of(words) & terms_of(name))
    return next((at for at in named if at not in sheet.numeric), None)
