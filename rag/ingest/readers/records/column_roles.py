"""Guessing what each column of a table means, from its header and else from its values."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

import regex

from rag.core.records import DOCUMENTS, FAQ, PRODUCTS, Role
from rag.text.typed_values import field_name, price_in, type_of
from rag.text.words import fold

# The likeliest header comes first.
_HEADERS: dict[Role, str] = {
    "id": "id sku product_id item_id record_id faq_id article_id variant_sku product_code "
    "item_number item_no item_code part_number part_no article_number article_no artikelnummer "
    "artikelnr art_nr ref reference",
    "question": "question questions faq_question customer_question q frage fragen pregunta domanda "
    "vraag 问题 問題 質問",
    "answer": "answer answers faq_answer reply response a antwort antworten reponse respuesta "
    "risposta antwoord 答案 回答",
    "name": "title name product_name product_title item_name product item headline subject titel "
    "produktname artikelname produkt bezeichnung artikelbezeichnung artikel nom titre nombre "
    "titulo nome 名称 标题",
    "text": "text description body content long_description short_description product_description "
    "item_description body_html details summary abstract features beschreibung "
    "artikelbeschreibung produktbeschreibung inhalt descripcion descrizione 描述",
    "language": "language lang locale language_code sprache langue idioma",
    "image": "image images image_url image_urls image_link image_src img picture photo thumbnail "
    "bild imagen",
    "url": "url urls link links product_url article_url source_url permalink",
    "brand": "brand brand_name manufacturer mfr maker make marke hersteller marque marca 品牌",
    "category": "category categories product_category category_path product_type subcategory "
    "sub_category google_product_category topic kategorie unterkategorie categorie categoria 类别",
    "supplier": "supplier supplier_name vendor distributor lieferant fournisseur proveedor 供应商",
}
_REPEATABLE = ("text", "image", "url", "category")
_SHOP_FIELDS = """
    price preis prix precio prezzo sale_price list_price regular_price retail_price variant_price
    rrp msrp sku in_stock stock availability lagerbestand ean gtin upc artikelnummer
"""
_OF_PRODUCTS = frozenset(_SHOP_FIELDS.split())
# What a header may have besides its role: a language, a number, or a word such as "our".
_TRIMMINGS = regex.compile(
    r"^(?:our|approved|standard|frequently_asked)_(?=.)"
    r"|(?<=question|answer)_(?:text|[a-z]{2})(?<!_id|_no|_by|_at|_on)$"
    r"|(?<=category|kategorie|image|image_url)_?(?:level_?)?\d$"
)
_LONGEST_NAME = 80  # characters
_MOSTLY = 0.6
_PROSE = 40  # characters

Roles = dict[str, Role]
Rows = Sequence[Mapping[str, Any]]


def guess_roles(headers: Iterable[str], corrections: Mapping[str, Role]) -> Roles:
    """Give each column the role that it was corrected to, or that its header suggests."""
    given = {field_name(header): role for header, role in corrections.items()}
    roles: Roles = {header: given.get(field_name(header), "field") for header in headers}
    free = [header for header in roles if field_name(header) not in given]
    spelt: dict[str, list[str]] = {}
    for header in sorted(free, key=lambda each: each != "_id"):
        spelt.setdefault(_spelling(header), []).append(header)
    for role, names in _HEADERS.items():
        for header in (each for name in names.split() for each in spelt.get(name, ())):
            if role in _REPEATABLE or role not in roles.values():
                roles[header] = role
    # "Q" may be a quarter, and "answers" a record's metadata.
    if not ({"question", "name"} & {*roles.values()} and {"answer", "text"} & {*roles.values()}):
        for header in free:
            roles[header] = "field" if _spelling(header) in ("q", "a") else roles[header]
    return roles


def with_questions(roles: Roles, rows: Rows, fixed: Iterable[str]) -> Roles:
    """Where no header gives the question, take a column of them that has words after it."""
    kept = set(map(field_name, fixed))
    cells = {
        header: [row[header] for row in rows if header in row]
        for header, role in roles.items()
        if role in ("field", "name", "category", "answer", "text")
        and field_name(header) not in kept
    }
    asking = (h for h, own in cells.items() if _mostly(x.endswith(("?", "？")) for x in own))
    if "question" in roles.values() or not (question := next(asking, None)):
        return roles
    if {"answer", "text"} & {role for header, role in roles.items() if header != question}:
        return roles | {question: "question"}
    later = [*cells][[*cells].index(question) + 1 :]
    worded = (header for header in later if _mostly(" " in x for x in cells[header]))
    answer = max(worded, key=lambda header: fmean(map(len, cells[header])), default=None)
    return roles | {question: "question", answer: "answer"} if answer else roles


def second_entries(roles: Roles) -> list[str]:
    """Name the columns that hold a further question or answer, as for another language."""
    taken = {_spelling(header) for header, role in roles.items() if role in ("question", "answer")}
    return [h for h, role in roles.items() if role == "field" and _spelling(h) in taken]


def completed(roles: Roles, rows: Rows, fixed: Iterable[str]) -> Roles:
    """Where no header gives a name, take the first column of words; for the text, the longest."""
    roles, kept = dict(roles), set(map(field_name, fixed))
    lengths = {
        header: fmean(map(len, cells))
        for header, role in roles.items()
        if role == "field" and field_name(header) not in kept
        if (cells := [row[header] for row in rows if isinstance(row.get(header), str)])
        and not any(map(price_in, cells))
        and type_of(cells, header).name == "text"
    }
    texts = [header for header, role in roles.items() if role == "text"]
    is_nameless = not {"name", "question"} & {*roles.values()}
    if is_nameless and len(texts) == 1 and _are_products(roles, roles):
        is_short = _mostly(len(row.get(texts[0], "")) <= _LONGEST_NAME for row in rows)
        if is_short and field_name(texts[0]) not in kept:  # as in a price list
            roles[texts[0]], is_nameless = "name", False
    naming = (header for header in lengths if _tells_rows_apart(header, rows))
    if is_nameless and (first := next(naming, None)):
        roles[first] = "name"
        del lengths[first]
    if lengths and not {"text", "answer"} & {*roles.values()}:
        longest = max(lengths, key=lengths.__getitem__)
        roles[longest] = "text" if lengths[longest] > _PROSE or len(roles) == 2 else "field"
    return roles


def are_records(roles: Roles) -> bool:
    """Tell rows that each describe something from a table of figures, which is read as a whole."""
    found = set(roles.values())
    has_title, has_text = found & {"name", "question"}, found & {"text", "answer"}
    return bool(has_title and (has_text or _are_products(roles, roles))) or (
        "id" in found and bool(has_title or has_text)
    )


def guess_kind(roles: Roles, fields: Iterable[str]) -> str:
    """Tell FAQ entries and products from other records."""
    if "question" in roles.values() and {"answer", "text"} & {*roles.values()}:
        return FAQ
    return PRODUCTS if _are_products(roles, [*roles, *fields]) else DOCUMENTS


def _are_products(roles: Roles, fields: Iterable[str]) -> bool:
    return "brand" in roles.values() or not _OF_PRODUCTS.isdisjoint(map(_spelling, fields))


def _tells_rows_apart(header: str, rows: Rows) -> bool:
    """Tell a column of names from one of a few states, such as "in stock" and "sold out"."""
    cells = [row[header] for row in rows if header in row]
    return _spelling(header) not in _OF_PRODUCTS and len(set(cells)) > len(cells) / 2


def _mostly(tests: Iterable[bool]) -> bool:
    return fmean([*tests] or [False]) >= _MOSTLY


def _spelling(header: str) -> str:
    """Drop a remark, as in "Price (EUR)", any trimmings and any accents."""
    parts = field_name(header.partition("(")[0].replace(".", " ")).split("_")
    return _TRIMMINGS.sub("", "_".join(map(fold, parts)))
