import asyncio
import os
import sys
from contextlib import nullcontext

import anyio
import pytest
from mcp import Client, StdioServerParameters

from rag import Settings, Workbench
from rag.serve.mcp import Tools, server_of
from tests.helpers import memory
from tests.helpers.api import serving

LEADER = "Who leads Project Kestrel?"


def test_the_official_client_searches_asks_and_walks_the_graph(demo_copy):
    program = f"{memory.SNIPPET}; from rag.serve.cli import main; main()"
    arguments = ["-c", program, "--db", str(demo_copy), "mcp"]

    async def session():
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            return [
                [tool.name for tool in (await client.list_tools()).tools],
                await client.call_tool("search", {"query": LEADER, "top_k": 2, "collection": ""}),
                await client.call_tool("ask", {"question": LEADER, "mode": "quote"}),
                await client.call_tool("graph_neighbours", {"entity": "Project Kestrel"}),
                await client.call_tool("graph_neighbours", {"entity": "Zorro Quux"}),
            ]

    with Workbench(db=demo_copy, read_only=True):  # as another client's server holds it
        names, found, answered, graph, unknown = asyncio.run(session())
    assert names == ["search", "ask", "grid", "graph_neighbours"]
    assert found.structured_content["results"][0]["document"] == "projects/kestrel.md"
    assert "Solvang" in answered.structured_content["answer"]
    assert "Ingrid Solvang" in [node["name"] for node in graph.structured_content["nodes"]]
    assert unknown.is_error
    assert "Zorro Quux" in unknown.content[0].text


def test_a_quiet_client_leaves_the_file_to_the_app(demo_copy, monkeypatch):
    monkeypatch.setattr("rag.serve.mcp._IDLE_SECONDS", 0)
    tools = Tools(Settings.load(db=demo_copy))
    assert tools.search(LEADER).results
    tools._timer.join()
    with Workbench(db=demo_copy) as workbench:
        assert workbench.stats().documents == 51


@pytest.mark.parametrize("is_served", [False, True])
def test_ask_reports_progress_and_a_cancel_reaches_the_model(
    demo_copy, fake_ollama, monkeypatch, is_served
):
    monkeypatch.setenv("THROUGHLINE_LLM__BASE_URL", fake_ollama.url)
    fake_ollama.pieces, fake_ollama.pause_at = ["Ingrid Solvang", " leads it [1]."], 1
    tools, steps = Tools(Settings.load(db=demo_copy)), []

    async def session():
        async with Client(server_of(tools)) as client:
            with anyio.CancelScope() as call:

                async def on_progress(_done, _total, message):
                    steps.append(message)
                    if message == "Writing: 2 words":
                        call.cancel()

                await client.call_tool("ask", {"question": LEADER}, progress_callback=on_progress)
            assert await anyio.to_thread.run_sync(fake_ollama.hung_up.wait, 30)
            fake_ollama.go_on.set()
            return await client.call_tool("ask", {"question": LEADER})

    with serving(demo_copy) if is_served else nullcontext() as http:
        answered = asyncio.run(session())
        tools.let_go()
        assert not is_served or http.get("/conversations").json()["conversations"] == []
    assert steps[0] == "Searching and reading"
    assert answered.structured_content["answer"] == "Ingrid Solvang leads it. [1]"
