"""OpenAI's API, where a model runs, overlong prompts, and stopping."""

import json
import ssl
import subprocess
import threading
from http.client import HTTPConnection

import httpx
import pytest
from click.testing import CliRunner

from rag import ModelUnavailableError, Settings, SettingsError, Workbench
from rag.models.llm import Llm, PromptTooLongError
from rag.models.llm.privacy import outside_host
from rag.models.llm.server import _trusted_certificates
from rag.serve.cli import main
from rag.serve.operations import Service
from tests.helpers.api import serving
from tests.helpers.needs import real_ollama
from tests.helpers.platforms import FakePlatforms
from tests.helpers.servers import FakeOllama

QUESTION = "Who leads Project Kestrel?"
HELLO = [{"role": "user", "content": "Hello"}]
LEAVING = "Your questions and passages leave this computer"


def settings_for(url, api="ollama", **changes):
    base_url = f"{url}/v1" if api == "openai" else url
    return Settings().llm.replace(api=api, base_url=base_url, **changes)


def test_the_real_ollamas_v1_streams_follows_a_schema_and_names_its_faults(holding):
    url, model = real_ollama().values()
    settings, pieces = settings_for(url, "openai", model=model, temperature=0, max_tokens=40), []
    workbench = holding(a=("Project Kestrel", "Ingrid Solvang leads Project Kestrel."))
    answer = workbench.ask(QUESTION, on_text=pieces.append, settings={"llm": settings.model_dump()})
    assert (answer.layer, answer.model) == ("generated", model), answer.notes
    assert len(pieces) > 2
    assert "Solvang" in answer.text

    llm = Llm(settings)
    llm.check()
    assert f"{model}:latest" in llm.installed()
    schema = {"type": "object", "properties": {"tide": {"enum": ["ebb"]}}, "required": ["tide"]}
    assert json.loads(llm.reply(HELLO, schema=schema)) == {"tide": "ebb"}
    assert llm.using(max_tokens=2).complete(HELLO).is_cut
    for changes, remedy in [
        ({"model": "absent"}, "has no model absent"),
        ({"base_url": url}, "should end in /v1"),
        ({"api": "ollama"}, 'Set llm.api = "openai"'),
    ]:
        with pytest.raises(ModelUnavailableError, match=remedy):
            Llm(settings.replace(**changes)).check()


def test_the_real_ollama_cuts_no_prompt_unnoticed():
    url, model = real_ollama().values()
    short = {"model": "short-context", "from": model, "parameters": {"num_ctx": 64}}
    httpx.post(f"{url}/api/create", json=short, trust_env=False, timeout=60).raise_for_status()
    overlong = [{"role": "user", "content": "The tide comes in. " * 200}]
    with pytest.raises(PromptTooLongError, match="cut the prompt to 64 tokens"):
        Llm(settings_for(url, "openai", model="short-context", max_tokens=1)).reply(overlong)
    with pytest.raises(PromptTooLongError, match="longer than the context"):
        Llm(settings_for(url, model="short-context", num_ctx=512)).reply(overlong)


@pytest.mark.parametrize(
    ("api", "tokens", "is_cut"),
    [("ollama", 4096, True), ("ollama", 90, True), ("ollama", 900, False), ("openai", 2048, True)],
)
def test_an_answer_from_part_of_a_prompt_gives_way_to_quotes(
    scripted, fake_ollama, api, tokens, is_cut
):
    fake_ollama.pieces, fake_ollama.prompt_tokens = ["Ingrid Solvang leads it [1]."], tokens
    llm = settings_for(fake_ollama.url, api).model_dump()
    answer = scripted.ask(QUESTION, settings={"llm": llm})
    assert answer.layer == ("quoted" if is_cut else "generated")
    assert any(f"cut the prompt to {tokens:,} tokens" in each for each in answer.notes) == is_cut


def test_a_prompt_that_is_refused_for_its_length_is_shortened(scripted, fake_ollama):
    fake_ollama.pieces, fake_ollama.statuses = ["Ingrid Solvang leads it [1]."], [400]
    fake_ollama.error = "the input length exceeds the context length"
    answer = scripted.ask(QUESTION)
    first, second = (len(str(each["messages"])) for each in fake_ollama.requests)
    assert answer.layer == "generated"
    assert second < 0.6 * first
    assert "llm.num_ctx" in answer.notes[0]


def test_a_key_from_the_environment_is_sent_and_never_shown_or_saved(
    demo_copy, fake_ollama, monkeypatch
):
    monkeypatch.setenv("THROUGHLINE_LLM__API_KEY", "sesame")
    fake_ollama.status = 401
    with serving(demo_copy, llm={"api": "openai", "base_url": f"{fake_ollama.url}/v1"}) as http:
        answered = http.post("/ask", json={"question": QUESTION})
        for name in ("api", "api_key"):
            assert http.post("/settings", json={"llm": {name: "ollama"}}).status_code == 403
        with pytest.raises(SettingsError, match="never saved"):
            http.host.workbench().preferences.save({"llm": {"api_key": "other"}})
        shown = answered.text + http.get("/system").text + http.get("/settings").text
    assert fake_ollama.authorization == "Bearer sesame"
    assert "THROUGHLINE_LLM__API_KEY" in answered.json()["warnings"][0]
    assert "sesame" not in shown


def test_a_picture_goes_in_each_apis_own_form(fake_ollama):
    for api in ("ollama", "openai"):
        Llm(settings_for(fake_ollama.url, api)).reply([HELLO[0] | {"images": [b"PNG"]}])
    [own], [openai] = (each["messages"] for each in fake_ollama.requests)
    assert own["images"] == ["UE5H"]
    assert openai["content"][1]["image_url"]["url"] == "data:image/png;base64,UE5H"


@pytest.fixture
def names(monkeypatch):
    """Look names up in a table, and have no server list anything: nothing is contacted."""
    table = {"gpu.office.example": "10.1.2.3", "api.vendor.example": "93.184.215.14"}

    def look_up(host, _port):
        if host[0].isalpha() and ":" not in host and host not in table:
            raise OSError("unknown name")
        return [(0, 0, 0, "", (table.get(host, host), 0))]

    monkeypatch.setattr("rag.models.llm.privacy.getaddrinfo", look_up)


@pytest.mark.usefixtures("names")
def test_an_address_beyond_this_network_is_told_from_one_within(monkeypatch):
    monkeypatch.setattr("rag.models.llm.privacy._forwarded", lambda _: {})
    within = ["127.0.0.1", "[::1]", "192.168.1.9", "100.100.1.1", "gpu.office.example", "nas.local"]
    beyond = ["93.184.215.14", "api.vendor.example", "unknown.example"]
    found = [outside_host(settings_for(f"http://{x}:8080"), "tiny") for x in within + beyond]
    assert found == [""] * len(within) + beyond


@pytest.mark.usefixtures("names")
def test_a_cloud_model_is_marked_and_an_embedding_model_is_no_chat_model(demo_copy, fake_ollama):
    fake_ollama.pieces = ["Ingrid Solvang leads it [1]."]
    fake_ollama.models |= {
        "alias:latest": {"remote_host": "https://api.vendor.example:443"},
        "embed:latest": {"capabilities": ["embedding"]},
    }

    def checks_with(model):
        http.post("/settings", json={"llm": {"model": model}})
        return {each["name"]: each for each in http.get("/system").json()["checks"]}

    with serving(demo_copy, llm={"base_url": fake_ollama.url}) as http:
        assert http.get("/models").json() == {
            "models": ["alias:latest", "granite4:micro-h", "tiny:latest"],
            "remote": {"alias:latest": "api.vendor.example"},
        }
        assert "privacy" not in checks_with("tiny")
        assert "is no chat model" in checks_with("embed:latest")["ollama"]["detail"]
        assert "alias runs at api.vendor.example" in checks_with("alias")["privacy"]["detail"]
        warnings = http.post("/ask", json={"question": QUESTION}).json()["warnings"]
    assert [each.partition(":")[0] for each in warnings] == [LEAVING]


@pytest.mark.parametrize("api", ["ollama", "openai"])
def test_a_stop_before_the_first_word_closes_the_connection(fake_ollama, api):
    fake_ollama.pieces, fake_ollama.pause_at, stop = ["Never said."], 0, threading.Event()
    fake_ollama.script = lambda _: stop.set() or {}
    assert Llm(settings_for(fake_ollama.url, api), stop=stop).reply(HELLO) == ""
    assert fake_ollama.hung_up.wait(30)


def test_a_client_that_leaves_before_the_first_event_stops_the_model(demo_copy, fake_ollama):
    fake_ollama.pieces, fake_ollama.pause_at, asked = ["Never said."], 0, threading.Event()
    fake_ollama.script = lambda _: asked.set() or {}
    compound = json.dumps({"question": f"{QUESTION} And who makes its blades?"})
    with serving(demo_copy, llm={"base_url": fake_ollama.url}) as http:
        connection = HTTPConnection(http.base_url.host, http.base_url.port)
        connection.request("POST", "/api/chat", compound, {"Content-Type": "application/json"})
        assert asked.wait(60)  # the model is planning, so nothing has been sent
        connection.close()
        assert fake_ollama.hung_up.wait(30)


@pytest.mark.usefixtures("names")
def test_any_call_to_a_cloud_model_is_warned_of(demo_copy, fake_ollama, monkeypatch):
    fake_ollama.models["big:120b"] = {"remote_host": "https://api.vendor.example:443"}
    fake_ollama.pieces = ["Ingrid Solvang leads it [1]."]
    monkeypatch.setenv("THROUGHLINE_LLM__BASE_URL", fake_ollama.url)
    command = ["--db", str(demo_copy), "graph", "enrich", "absent.md", "--model", "big:120b"]
    assert LEAVING in CliRunner().invoke(main, command).stderr

    with Workbench(db=demo_copy) as workbench:
        assert Service(workbench).privacy_warning() == ""
        planned = {"llm": {"planning_model": "big:120b"}}
        answer = workbench.ask(f"{QUESTION} And who makes its blades?", settings=planned)
        assert answer.notes[-1].startswith(f"{LEAVING}: big:120b")
        assert "big:120b" in Service(workbench).privacy_warning()  # though no setting names it


@pytest.mark.parametrize("ending", ["abort", "content_filter"])
def test_a_reply_that_the_server_ends_is_not_whole(fake_ollama, ending):
    fake_ollama.pieces, fake_ollama.ending = ["Half of an ans"], ending
    with pytest.raises(ModelUnavailableError, match=f"middle of its reply: {ending}"):
        Llm(settings_for(fake_ollama.url, "openai"), waits=()).reply(HELLO)


@pytest.mark.parametrize(
    ("api", "status", "body", "remedy"),
    [
        ("openai", 200, [{"id": "tiny"}], "could not be read"),
        ("ollama", 200, ["tiny"], "could not be read"),
        ("openai", 404, {"error": "File Not Found"}, "Correct llm.base_url"),
        ("ollama", 404, {"error": "File Not Found"}, 'set llm.api = "openai"'),
    ],
)
def test_another_kind_of_server_is_named_as_that(api, status, body, remedy):
    with FakePlatforms() as other:
        other.replies = dict.fromkeys(("/v1/models", "/api/tags"), (status, body))
        with pytest.raises(ModelUnavailableError, match=remedy):
            Llm(settings_for(other.url, api)).installed()
        other.shutdown()


def test_a_pasted_key_loses_its_line_break_and_one_in_curly_quotes_is_refused():
    assert Settings().llm.replace(api_key="sesame\n").api_key.get_secret_value() == "sesame"
    with pytest.raises(SettingsError, match="api_key") as refused:
        Settings().llm.replace(api_key="“sesame”")
    assert "sesame" not in str(refused.value)


def test_a_certificate_of_ones_own_is_named_as_the_cause_until_it_is_trusted(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=ours -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*making.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with FakeOllama(tls) as server:
        server.pieces = ["Hello"]
        llm = Llm(settings_for(server.url, "openai"))
        with pytest.raises(ModelUnavailableError, match=r"not trusted.*SSL_CERT_FILE"):
            llm.reply(HELLO)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        _trusted_certificates.cache_clear()
        assert llm.reply(HELLO) == "Hello"
        server.shutdown()
    _trusted_certificates.cache_clear()
