"""Guessing what each column of a table means, from its header and else from its values."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from rag.core.records import DOCUMENTS, FAQ, PRODUCTS, Role
from rag.text.values import field_name, price_in
from rag.text.words import fold

# The likeliest header comes first.
_HEADERS: dict[Role, str] = {
    "id": "id sku product_id item_id record_id faq_id article_id variant_sku product_code "
    "item_number part_number article_number artikelnummer artikelnr ref reference",
    "question": "question questions faq_question customer_question q frage pregunta domanda vraag "
    "问题 問題 質問",
    "answer": "answer answers faq_answer reply response a antwort reponse respuesta risposta "
    "antwoord 答案 回答",
    "name": "title name product_name product_title item_name product item headline subject titel "
    "produktname produkt bezeichnung artikel nom titre nombre titulo nome 名称 标题",
    "text": "text description body content long_description short_description product_description "
    "body_html details summary abstract features beschreibung inhalt descripcion descrizione 描述",
    "language": "language lang locale language_code sprache langue idioma",
    "image": "image images image_url image_urls image_link image_src img picture photo thumbnail "
    "bild imagen",
    "url": "url urls link links product_url article_url source_url permalink",
    "brand": "brand brand_name manufacturer maker make marke hersteller marque marca 品牌",
    "category": "category categories product_category category_path product_type subcategory "
    "sub_category topic kategorie unterkategorie categorie categoria 类别",
    "supplier": "supplier supplier_name vendor distributor lieferant fournisseur proveedor 供应商",
}
_REPEATABLE = ("text", "image", "url", "category")
_OF_PRODUCTS = frozenset(
    [
        "price",
        "preis",
        "prix",
        "precio",
        "prezzo",
        "sale_price",
        "list_price",
        "variant_price",
        "sku",
        "in_stock",
        "stock",
        "availability",
        "ean",
        "gtin",
        "upc",
        "artikelnummer",
    ]
)
_PROSE = 40  # characters

Roles = dict[str, Role]
Rows = Sequence[Mapping[str, Any]]


def guess_roles(headers: Iterable[str], corrections: Mapping[str, Role]) -> Roles:
    """Give each column the role that it was corrected to, or that its header suggests."""
    given = {field_name(header): role for header, role in corrections.items()}
    roles: Roles = {header: given.get(field_name(header), "field") for header in headers}
    free = {_spelling(header): header for header in roles if field_name(header) not in given}
    free |= {"id": "_id"} if "_id" in free.values() else {}
    for role, names in _HEADERS.items():
        for header in (free[name] for name in names.split() if name in free):
            if role in _REPEATABLE or role not in roles.values():
                roles[header] = role
    # "Q" may be a quarter, and "answers" a record's metadata.
    if not ({"question", "name"} & {*roles.values()} and {"answer", "text"} & {*roles.values()}):
        for header in free.values():
            roles[header] = "field" if _spelling(header) in ("q", "a") else roles[header]
    return roles


def completed(roles: Roles, rows: Rows, fixed: Iterable[str]) -> Roles:
    """Where no header gives a name, take the first column of words; for the text, the longest."""
    roles, kept = dict(roles), set(map(field_name, fixed))
    lengths = {
        header: fmean(map(len, cells))
        for header, role in roles.items()
        if role == "field" and field_name(header) not in kept
        if (cells := [row[header] for row in rows if isinstance(row.get(header), str)])
        and not any(map(price_in, cells))
    }
    if lengths and not {"name", "question"} & {*roles.values()}:
        roles[first := next(iter(lengths))] = "name"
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


def _spelling(header: str) -> str:
    """Drop a remark, as in "Price (EUR)", and any accents."""
    return "_".join(map(fold, field_name(header.partition("(")[0]).split("_")))
