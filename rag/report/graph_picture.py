"""A subgraph as a picture, for a report, which cannot run the Explorer's script."""

from functools import partial
from math import atan2, cos, sin
from typing import Any

from rag.core.graph import Subgraph
from rag.graph.explore.visualization import network_data
from rag.ingest.readers.base import SourceFile
from rag.ingest.workers.parser_process import run_in_subprocess

_WIDTH, _HEIGHT, _MARGIN = 760, 520, 60  # points
_LINE = (0.6, 0.6, 0.6)


def graph_picture(subgraph: Subgraph) -> bytes:
    """Draw the entities, and the links' directions, as a PNG. The report lists their labels."""
    return run_in_subprocess(partial(_drawn, network_data(subgraph)), SourceFile("The graph", b""))


def _drawn(data: dict[str, Any], _: SourceFile) -> bytes:
    import pymupdf

    width, height = _WIDTH - 2 * _MARGIN, _HEIGHT - _MARGIN
    places = {
        node["id"]: pymupdf.Point(_WIDTH / 2 + node["x"] * width, _HEIGHT / 2 + node["y"] * height)
        for node in data["nodes"]
    }
    with pymupdf.open() as sheet:
        page = sheet.new_page(width=_WIDTH, height=_HEIGHT)
        for edge in data["edges"]:
            start, end = places[edge["from"]], places[edge["to"]]
            tip, angle = start + (end - start) * 0.6, atan2(end.y - start.y, end.x - start.x)
            left, right = (tip - (5 * cos(angle + x), 5 * sin(angle + x)) for x in (0.4, -0.4))
            page.draw_polyline([start, end, tip, left, tip, right], _LINE, width=0.6)
        font, names = pymupdf.Font("helv"), pymupdf.TextWriter(page.rect)
        for node in data["nodes"]:
            place, colour = places[node["id"]], [x / 255 for x in bytes.fromhex(node["color"][1:])]
            page.draw_circle(place, 4, colour, colour)
            half = font.text_length(node["caption"], 7) / 2
            names.append(
                (min(max(half, place.x), _WIDTH - half) - half, place.y + 12),
                node["caption"],
                font,
                7,
            )
        names.write_text(page)
        return bytes(page.get_pixmap(dpi=144).tobytes("png"))
