"""RTF, by striprtf: its paragraphs and tables, but none of its styles."""

from itertools import groupby

import regex
from striprtf.striprtf import rtf_to_text

from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.common.withdrawn import struck_remarks

_CELL_END, _START, _END = "\ue000", "\ue001", "\ue002"
_CELL = regex.compile(r"\\cell(?![a-z]) ?")
_PARAGRAPH_IN_CELL = regex.compile(r"(\\intbl\b(?:(?!\\cell\b|\\pard?\b).)*+)\\par\b", regex.DOTALL)
# From a control word that strikes or hides text, to the one that ends that or its group's end.
_STRUCK = regex.compile(
    r"""\\(?:strike1?|striked1|deleted|v)(?![a-z\d])\ ?
    (?P<text>(?: [^{}\\]++ | \\(?!strike0|striked0|deleted0|v0|plain|cell\b|row\b).
               | (?P<group>\{(?:[^{}\\]++|\\.|(?&group))*+\}) )*+)""",
    regex.VERBOSE | regex.DOTALL,
)
_CHECK_BOX = regex.compile(
    r"\{\\field(?=.{0,600}?\\fftype1(?!\d).{0,200}?\\ffres(\d+))(?=.{0,200}?FORMCHECKBOX)",
    regex.DOTALL,
)
_MARKED = regex.compile(f"{_START}([^{_END}]*){_END}?")


def read(source: SourceFile) -> ReadResult:
    """Read an RTF file as one document."""
    code = source.content.decode("cp1252", "replace")  # all but ASCII should be escaped in it
    if "{\\rtf" not in code[:20]:
        raise UnreadableFileError(f"{source.name} is not RTF. Open it and save a new copy.")
    code = _CHECK_BOX.sub(lambda box: ("☒" if box[1] == "1" else "☐") + box[0], code)
    code = _STRUCK.sub(lambda struck: _START + struck["text"] + _END, code)
    code = _CELL.sub(_CELL_END, _PARAGRAPH_IN_CELL.sub(r"\1{} ", code))
    text = rtf_to_text(code, errors="replace")  # type: ignore[no-untyped-call]
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    writer, lines = DocumentBuilder(), _MARKED.sub("", text).replace(_END, "").splitlines()
    for is_table, run in groupby(lines, lambda line: _CELL_END in line):
        if is_table:
            writer.table([row.split(_CELL_END)[:-1] for row in run])
        else:
            for line in run:
                writer.paragraph(line)
    return ReadResult([writer.document()], remarks=struck_remarks(_MARKED.findall(text)))
