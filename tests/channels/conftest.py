import shutil
from contextlib import contextmanager

import pytest

from rag import Workbench
from rag.core.channels import PLATFORMS, ChannelAddress
from rag.core.config.validation import deep_merge
from tests.helpers.api import serving
from tests.helpers.platforms import PAGE, SECRET, TOKEN, FakePlatforms

PAY, SHIP = "How can I pay?", "Do you ship to Norway?"
PAID, SHIPPED = "By card or cheque.", "Yes, we ship to Norway in 5 days."
ENTRIES = f"""id,question,answer,image,url
pay,{PAY},By **card** or cheque.,,
ship,{SHIP},"{SHIPPED}",https://shop.example/map of norway.png,https://shop.example/shipping
size,What size is the kettle?,The kettle holds 2 litres.,https://shop.example/kettle.gif,
"""
DESK = {
    "handoff": True,
    "code_word": "operator",
    "images": "handoff",
    "fallback": "Sorry, no idea.",
}


@pytest.fixture(scope="session")
def shop_file(tmp_path_factory, dead_url):
    path = tmp_path_factory.mktemp("shop") / "kb.duckdb"
    with Workbench(db=path) as workbench:
        assert workbench.upload([("faq.csv", ENTRIES.encode())], collection="faq").ok
        assert workbench.upload([("pay.txt", b"The manager earns 90,000 a year.")]).ok
        workbench.merchants.save("acme", ["faq"])
        workbench.bots.save("acme", "help", {"desk": DESK})
        for platform in PLATFORMS:
            address = ChannelAddress(platform, "acme", "help")
            workbench.channels.connections.enter(address, SECRET, TOKEN, PAGE)
    return path


@pytest.fixture
def database(shop_file, tmp_path):
    shutil.copy(f"{shop_file}.key", tmp_path)
    return tmp_path / shutil.copy(shop_file, tmp_path)


@pytest.fixture
def platforms():
    with FakePlatforms() as server:
        yield server
        server.is_open.set()
        server.shutdown()


@pytest.fixture
def serve(database, platforms):
    """Give a client of /api, whose `hook` posts to a platform's webhook of the bot acme/help."""

    @contextmanager
    def opened(**changes):
        settings = deep_merge(platforms.settings | {"llm": {"model": ""}}, changes)
        with serving(database, **settings) as http:

            def hook(platform, post, bot="acme/help"):
                return http.post(http.base_url.join(f"/webhook/{platform}/{bot}"), **post)

            http.hook = hook
            yield http

    return opened


@pytest.fixture
def http(serve):
    with serve() as client:
        yield client


def texts(messages):
    return [each.get("text") for each in messages]


def stored(http, table):
    with http.host.workbench()._database.read() as cursor:
        return cursor.execute(f"FROM {table}").fetchall()
