"""Records: each row of a table, or object of a JSON file, as a document with typed metadata."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any

import regex

from rag.core.documents import Document
from rag.core.records import DOCUMENTS, FAQ, LINKED, PRODUCTS, Column, Link, Role
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.records import column_roles
from rag.ingest.readers.records.cells import addresses_in, names_in, untagged, with_variants
from rag.ingest.readers.text import paragraphs
from rag.text.humanize import excerpt, list_some
from rag.text.jsonl import JsonLine
from rag.text.language import detect_language, language_code
from rag.text.typed_values import Price, Typed, field_name, is_blank, price_in, type_of

_PROSE = 100  # characters
_SAMPLE = 2000  # cells from which a column's type is told
_TOTAL = regex.compile(
    r"(?:grand |sub-?)?totals?:?|(?:gesamt)?summe:?|gesamt:?|totale:?|totaal:?|[合总總][计計]",
    regex.IGNORECASE,
)
_LEVELS = regex.compile(r"\s?[>›»→]\s?|\s/\s")


@dataclass
class RecordTable:
    """Rows with the same columns. Those of a sheet have a `header`, and values yet to type."""

    source: SourceFile
    lines: Sequence[JsonLine]
    unit: str
    header: Sequence[str] = ()
    roles: column_roles.Roles = field(init=False)
    types: dict[str, Typed] = field(init=False)

    def __post_init__(self) -> None:
        rows = [_flat(line.fields) for line in self.lines]
        self._rows, self.are_cells, given = rows, bool(self.header), self.source.columns
        corrections = given if isinstance(given, dict) else {}
        nested = {key for line in self.lines for key in _nested(line.fields)}
        headers = dict.fromkeys(self.header or (key for row in rows for key in row))
        self.roles = column_roles.guess_roles((h for h in headers if h not in nested), corrections)
        if self.are_cells:
            self.roles = column_roles.with_questions(self.roles, rows[:_SAMPLE], corrections)
        # What a record keeps under "metadata" is never its text.
        inner = column_roles.guess_roles((h for h in headers if h in nested), corrections)
        self.are_records = given != "table" and (
            bool(corrections)
            or self.source.kind != DOCUMENTS
            or column_roles.are_records(self.roles)
        )
        if self.are_cells and self.are_records:
            self.roles = column_roles.completed(self.roles, rows[:_SAMPLE], corrections)
            self._rows = with_variants(rows, self.roles)
        self.roles |= {
            header: role if role in (*LINKED, "image", "url") or header in corrections else "field"
            for header, role in inner.items()
        }
        self._unwritten = nested if self.are_cells or "text" not in headers else set(headers)
        self.kind = column_roles.guess_kind(self.roles, nested)
        self._is_exported = self.are_cells or (self.kind == PRODUCTS and not nested)
        self.types = {header: self._type_of(header) for header in self.roles}

    def described(self) -> list[Column]:
        """Describe each column, for a preview."""
        found = []
        for header, role in self.roles.items():
            values = [row[header] for row in self._rows[:50] if row.get(header) not in (None, "")]
            shown = (self._typed(header, v) if role == "field" else v for v in values[:3])
            examples = map(str, shown)
            type_ = self.types[header].name if role == "field" else ""
            found.append(Column(header, role, type_, tuple(excerpt(x, 60) for x in examples)))
        return found

    def documents(self) -> Iterator[tuple[JsonLine, Document]]:
        """Yield each row as a document. One with no id goes by a digest of what it holds."""
        for line, row in zip(self.lines, self._rows, strict=True):
            if line.fields and self.are_cells and not row:  # it has gone into its product
                continue
            ids = self._values(row, "id") or [line.id]
            # Not its number, which would pass to another record when one is put in above it.
            digest = sha256(repr(line.fields).encode()).hexdigest()[:10]
            record_id = str(ids[0]).strip() or f"{self.source.name}#{digest}"
            yield line, self._document(record_id, row)

    def is_total(self, line: JsonLine) -> bool:
        """Tell whether a row with no name or text sums up the others, and so is no record."""
        is_labelled = any(_TOTAL.fullmatch(str(cell).strip()) for cell in line.fields.values())
        lacks_id = "id" in self.roles.values() and not self._values(line.fields, "id")
        return self.are_cells and self.kind == PRODUCTS and (is_labelled or lacks_id)

    def misfits(self) -> Iterator[str]:
        """Name each column's first cell that lacks the type of the others."""
        for header, typed in self.types.items():
            for line, row in zip(self.lines, self._rows, strict=True):
                cell = row.get(header)
                if isinstance(cell, str) and not is_blank(cell) and typed.read(cell) is None:
                    where = f"{self.unit} {line.number}"
                    yield f"{header} in {where} is “{excerpt(cell, 30)}”, not a {typed.name}"
                    break

    def _document(self, record_id: str, row: Mapping[str, Any]) -> Document:
        titles = self._values(row, "question")[:1] or self._values(row, "name")
        title = " ".join(" ".join(line for each in titles for line in spelt_out(each)).split())
        bodies = [*self._values(row, "answer"), *self._values(row, "text")]
        text = "\n\n".join("\n".join(spelt_out(each)) for each in bodies)
        text = untagged(text) if self._is_exported else text
        links: list[Link] = []
        # A total, or a heading between products, has fields but describes nothing.
        is_stray = self.are_cells and self.kind == PRODUCTS and not (title or text)
        is_stray = is_stray and "name" in self.roles.values()
        # An answer is given as it stands.
        is_nameless = not ({"name", "question"} & {*self.roles.values()} or text)
        if is_nameless and self.kind == PRODUCTS and any(self._values(row, "field")):
            title = " ".join(map(str, self._values(row, "id")))
        if not is_stray and FAQ not in (self.kind, self.source.kind):
            text, links = self._with_fields(text or title, row, has_text=bool(text))
        languages = (language_code(str(each)) for each in self._values(row, "language"))
        return Document(
            *(text, paragraphs(text), title, record_id, self._metadata(row)),
            language=next(languages, ""),
            kind=self.kind,
            links=tuple(links),
        )

    def _with_fields(
        self, text: str, row: Mapping[str, Any], *, has_text: bool
    ) -> tuple[str, list[Link]]:
        """Add a line for each field, so that it is searched, and can be quoted."""
        text, links = f"{text}\n", []
        for header, role in self.roles.items():
            value = row.get(header)
            is_row_number = header == "_id" or (field_name(header) == "id" and str(value).isdigit())
            is_wanted = role == "field" or (role == "id" and not is_row_number)
            if is_wanted and not (has_text and header in self._unwritten):
                text += "".join(f"\n{line}" for line in spelt_out(value, header))
        for linked in LINKED:
            for path in self._paths(row, linked):
                text += f"\n- {linked}: "
                for level in path:
                    is_last = level is path[-1]
                    links.append(
                        Link(len(text), len(text + level), linked if is_last else "parent")
                    )
                    text += level if is_last else f"{level} > "
        lead = len(text) - len(text.lstrip())
        return text.strip(), [Link(start - lead, end - lead, role) for start, end, role in links]

    def _paths(self, row: Mapping[str, Any], role: str) -> list[list[str]]:
        """Return a role's names; of a category, each level. Further columns are further levels."""
        paths: list[list[str]] = []
        for header in (header for header, its in self.roles.items() if its == role):
            listed = names_in(row.get(header), is_list=field_name(header) == "categories")
            names = [" ".join(name.split()) for name in listed]
            own = [_LEVELS.split(name) if role == "category" else [name] for name in names]
            paths = [[*above, *path] for above in paths or [[]] for path in own] or paths
        return [kept for path in paths if (kept := list(dict.fromkeys(filter(None, path))))]

    def _metadata(self, row: Mapping[str, Any]) -> dict[str, Any]:
        metadata: dict[str, Any] = {}
        for header, role in self.roles.items():
            is_own = role in ("id", "text", "question", "answer", "language", "image", "url")
            is_title = role == "name" and not self._values(row, "question")
            if field_name(header) == "approved" and self.are_cells:
                metadata["approved"] = False  # unless its cell is filled
            if row.get(header) in (None, "") or is_own or is_title:
                continue
            name, value = field_name(header) or header, self._typed(header, row[header])
            if isinstance(value, Price):
                metadata |= {"currency": value.currency} if value.currency else {}
                value = value.amount
            metadata[name] = value
        for role in ("image", "url"):
            if found := addresses_in(self._values(row, role)):
                metadata[role] = found
        for linked in LINKED:
            if names := [level for path in self._paths(row, linked) for level in path]:
                metadata[linked] = names if names[1:] else names[0]
        return metadata

    def _values(self, row: Mapping[str, Any], role: Role | str) -> list[Any]:
        values = (row.get(header) for header, its in self.roles.items() if its == role)
        return [value for value in values if value not in (None, "", [])]

    def _type_of(self, header: str) -> Typed:
        values = [row.get(header) for row in self._rows] if self.roles[header] == "field" else []
        typed = type_of([v for v in values if isinstance(v, str) and v][:_SAMPLE], header)
        # JSON has types of its own, but none for a price, and a shop's feed may use none.
        return typed if self._is_exported or typed.name == "price" else Typed("as given", str)

    def _typed(self, header: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        typed = self.types[header].read(value)
        if self.types[header].name == "text" and (price := price_in(value)) and price.currency:
            return price
        return value if typed is None else typed


def read_records(tables: Sequence[RecordTable], remarks: list[str]) -> ReadResult:
    """Read each record. A bad one is reported by number and costs only itself."""
    documents: dict[str | None, Document] = {}
    problems, totals = [], []
    for table in tables:
        for line, document in table.documents():
            if not (line.problem or document.blocks) and table.is_total(line):
                totals.append(f"{table.unit} {line.number}")
                continue
            problem = line.problem or ("" if document.blocks else "has no text")
            if document.language and _is_translation(document, documents):
                document = replace(document, record_id=f"{document.record_id}-{document.language}")
            if not problem and documents.get(document.record_id, document) != document:
                problem = f"repeats the id {document.record_id}"
            if problem:
                problems.append(f"{table.unit} {line.number} {problem}")
            else:
                documents[document.record_id] = document
    left_out = [f"Left out: {list_some(problems, most=5)}."] if problems else []
    if totals:
        remarks.append(f"Passed over as a total or a heading: {list_some(totals, most=5)}.")
    remarks += _on_columns(tables, documents.values())
    language = detect_language(" ".join(each.text[:_PROSE] for each in documents.values()))
    found = [replace(each, likely_language=language) for each in documents.values()]
    return ReadResult(found, left_out, remarks, columns=described(tables))


def _on_columns(tables: Sequence[RecordTable], documents: Iterable[Document]) -> list[str]:
    """Say which columns are not searched, or hold a cell of another type."""
    remarks = []
    if unread := sorted({name for each in documents for name in _likely_text(each)}):
        remarks.append(f"Not searched: {list_some(unread)}. To search it, give it the role text.")
    if others := [name for table in tables for name in column_roles.second_entries(table.roles)]:
        remarks.append(
            f"A row is one entry, so these are not searched: {list_some(others)}. "
            "Give each language rows of its own."
        )
    if misfits := [each for table in tables for each in table.misfits()]:
        remarks.append(f"Kept as text, which rules and ranges pass over: {list_some(misfits)}.")
    return remarks


def described(tables: Sequence[RecordTable]) -> tuple[Column, ...]:
    """Describe the columns of some tables, each name once."""
    return tuple({each.name: each for table in tables for each in table.described()}.values())


def spelt_out(value: Any, label: str = "") -> Iterator[str]:
    """Spell out a value, each part after the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from spelt_out(item, f"{label} {key}".strip())
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from spelt_out(item, label)
    elif value not in (None, "", []):
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value).strip()
        yield f"- {label}: {text}" if label else text


def _nested(fields: Mapping[str, Any]) -> dict[str, Any]:
    inner = fields.get("metadata")
    return {k: v for k, v in inner.items() if k not in fields} if isinstance(inner, dict) else {}


def _flat(fields: Mapping[str, Any]) -> dict[str, Any]:
    own = {k: v for k, v in fields.items() if k != "metadata" or not isinstance(v, dict)}
    return own | _nested(fields)


def _is_translation(document: Document, others: Mapping[str | None, Document]) -> bool:
    return others.get(document.record_id, document).language != document.language


def _likely_text(document: Document) -> list[str]:
    """Name the fields that hold more prose than a record's own text."""
    least = max(len(document.text), _PROSE)
    fields = document.metadata.items()
    return [name for name, value in fields if isinstance(value, str) and len(value) > least]
