"""Source code: a section for each function, with the comments and decorators above it."""

import re
from itertools import accumulate

import lizard

from rag.core.documents import Document, Span
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.text.encoding import decode
from rag.text.sentences import trim

_LEADS_IN = re.compile(r"\s*(@|#(?!include|define|endif)|//|/\*|\*|--|\[\w.*\]\s*$)")
_CLASS = re.compile(r"(\s*)(?:[a-z]+ )*(?:class|interface|trait|impl|module|object) ([A-Z]\w*)")


def read(source: SourceFile) -> ReadResult:
    """Read a source file as one document, whose headings are its classes and functions."""
    text, remarks = decode(source.content, source.name, source.encoding)
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    found = lizard.analyze_file.analyze_source_code(source.name.lower(), text).function_list
    sections: list[tuple[int, int, tuple[str, ...]]] = []
    done = 0
    for function in sorted(found, key=lambda each: (each.start_line, -each.end_line)):
        first, end = function.start_line - 1, min(function.end_line, len(lines))
        if not done <= first < end or function.name == "(anonymous)":  # the first: nested
            continue
        path = (*_class_of(lines, first), *function.name.split("::"))
        while first > done and _LEADS_IN.match(lines[first - 1]):
            first -= 1
        sections += [(done, first, ()), (first, end, tuple(dict.fromkeys(path)))]
        done = end
    spans = (
        Span(*trim(text, starts[first], starts[end]), headings, kind="code")
        for first, end, headings in (*sections, (done, len(lines), ()))
    )
    # The brace that closes a class would be a chunk of its own.
    blocks = tuple(span for span in spans if re.search(r"\w", text[span.start : span.end]))
    return ReadResult([Document(text, blocks)], remarks=remarks)


def _class_of(lines: list[str], at: int) -> tuple[str, ...]:
    """Name the class that an indented line stands in."""
    indent = len(lines[at]) - len(lines[at].lstrip())
    for above in range(at - 1, -1, -1) if indent else ():
        opening = _CLASS.match(lines[above])
        if opening and len(opening[1]) < indent:
            return (opening[2],)
        if lines[above][:1].isalpha():
            break
    return ()
