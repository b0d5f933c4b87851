"""A file with two merchants. All that is zed's has a mark, and so has each thing that it saved."""

import re

from rag import Settings, Workbench
from rag.access.api_keys import digest_of
from rag.core.channels import ChannelAddress
from rag.core.filters import Filters
from rag.core.grid import GridColumn
from rag.serve.auth.access import caller_of
from rag.serve.messages import SaveProfileRequest, SearchRequest
from rag.serve.messages.channels import SaveBotRequest
from rag.serve.messages.chat import AskRequest, FeedbackRequest
from rag.serve.messages.experiments import StartExperimentRequest
from rag.serve.messages.library import DeleteRequest, UploadRequest
from rag.serve.messages.system import SaveSettingsRequest
from rag.serve.operations import Service
from store.support import inbox
from tests.helpers.platforms import SECRET, TOKEN, line_event, line_post

MARKED = re.compile(r"(?i)zorb|quux|£391|£421")
NIGHT = "What is the hotel cap for a night?"


def files_of(mark, person, fee):
    """Both name Halden Tidal and Weyland, whose first name only one of them has."""
    entries = (
        f"{mark}{n},Can I return {mark} item {n}?,Yes in {n} days.,Returns" for n in range(5)
    )
    return {
        f"{mark}-team.md": f"# {mark} team\n\n{person} leads Project {mark} at Halden Tidal. "
        f"The board said that Weyland hired {mark} Works Ltd.\n\n"
        f"| Year | Revenue |\n|---|---|\n| 2024 | {fee} |",
        f"{mark}-rules.txt": f"The hotel cap is up to £{fee} a night.",
        f"{mark}-policy.txt": f"The hotel cap is up to £{fee + 30} a night.",
        f"{mark}-old.txt": f"{mark} has moved.",
        "faq.csv": "\n".join(["id,question,answer,category", *entries]),
        "shop.csv": f"sku,name,price,{mark}_size\n{mark}-1,{mark} pan,{fee},x\n{mark}-2,Mug,4,y",
    }


def service_of(workbench, key):
    caller = caller_of(workbench, digest_of(key), ())
    return Service(caller.view_of(workbench), caller=caller)


def build(path):
    """Return the keys of a user of each merchant, of a team, and of an admin."""
    with Workbench(Settings.load(db=path).replace(llm={"model": ""})) as workbench:
        workbench.upload([("hours.txt", b"The depot opens at nine.")], collection="common")
        workbench.merchants.save("acme", ["acme-docs"], ["common"])
        workbench.merchants.save("zed", ["zorb-docs"], ["common"])
        add = workbench.keys.add
        keys = {name: add(name, merchant=name) for name in ("acme", "zed", "default")}
        keys |= {"team": add("team", collections=["acme-docs"]), "admin": add("admin", "admin")}
        _work(workbench, service_of(workbench, keys["zed"]), "Zorb", "Quuxana Weyland", 391)
        _work(workbench, service_of(workbench, keys["acme"]), "Acme", "Ann Lee", 120)
        workbench.jobs.run(workbench.review.task())
        workbench.edits.merge("Weyland", "Quuxana Weyland")
        workbench.edits.link("Project Zorb", "rivals", "Project Acme")
        service_of(workbench, keys["admin"]).ask(
            AskRequest(question="Who is Zorb?", conversation="new")
        )
    return keys


def _work(workbench, service, mark, person, fee):
    files = files_of(mark, person, fee)
    assert service.upload([(x, text.encode()) for x, text in files.items()], UploadRequest()).ok
    service.delete(DeleteRequest(name=f"{mark}-old.txt"))
    service.save_settings(
        SaveSettingsRequest(desk={"handoff": True, "code_word": f"{mark} person"})
    )
    service.save_profile(SaveProfileRequest(name=f"{mark} profile", settings={"top_k": 3}))
    service.start_experiment(StartExperimentRequest(name=f"{mark} split", a="default", b="shop"))
    service.search(SearchRequest(query=mark, visitor="v"))
    reply = service.ask(AskRequest(question=f"Who leads Project {mark}?", conversation="new"))
    service.feedback(FeedbackRequest(turn=reply.turn, thumb="up", comment=mark))
    service.ask(AskRequest(question=f"Get me a {mark} person", image=b"png", conversation="new"))
    service.run_evaluation("From chat", "default")
    service.save_grid(f"{mark} grid", [GridColumn(NIGHT)], Filters(document=f"{mark}-rules.txt"))
    service.fill_grid(f"{mark} grid")
    bot = service.save_bot(SaveBotRequest(bot=mark.lower(), desk={"fallback": f"{mark} is sorry."}))
    channels, address = workbench.channels, ChannelAddress("line", bot.merchant, bot.name)
    channels.connections.enter(address, SECRET, TOKEN)
    post = line_post(line_event("U1", f"Does {mark} sell parrots?"))
    signed = {"x-line-signature": post["headers"]["X-Line-Signature"]}
    channels.webhooks.receive(str(address), post["content"], signed)
    with workbench._database.read() as cursor:
        [waiting] = inbox.next_of_each_customer(cursor)
    channels._responder.respond(waiting)
    with workbench._database.record() as cursor:
        cursor.execute("UPDATE deliveries SET state = 'failed', cause = 'It was refused.'")
