"""The small pages that are shown outside the app: signing in, and connecting an account."""

from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template

from starlette.responses import HTMLResponse

_PAGE = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
}


def plain_page(title: str, *html: str, status: int = 200) -> HTMLResponse:
    """Make a page of some HTML, in which all text is escaped already."""
    return HTMLResponse(_PAGE.substitute(title=title, content="\n".join(html)), status, _HEADERS)


def paragraph(text: str, *, is_problem: bool = False) -> str:
    """Write a text."""
    return f"<p{' role=alert' * is_problem}>{escape(text)}</p>"


def links(targets: Iterable[tuple[str, str]]) -> str:
    """Write pairs of a label and an address as buttons."""
    return "\n".join(f'<a href="{escape(url)}">{escape(label)}</a>' for label, url in targets)
