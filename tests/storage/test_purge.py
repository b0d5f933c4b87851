from rag import Label, Question
from rag.maintenance.redaction import PURGED
from tests.helpers.files import query, write, write_records

SECRET = "Ada Lund reports to Zorvath Quillane, who hides the xylograph."
QUESTION = "Who does Ada Lund report to?"


def traces_on_disk(workbench):
    path = workbench.settings.store.path
    held = b"".join(each.read_bytes() for each in path.parent.glob(f"{path.name}*")).lower()
    tables = query(workbench, "SELECT table_name FROM duckdb_tables()")
    held += repr([query(workbench, f"FROM {table}") for (table,) in tables]).lower().encode()
    return [word for word in (b"zorvath", b"quillane", b"xylograph") if word in held]


def test_delete_marks_old_answers_and_purge_clears_every_trace(workbench, tmp_path):
    path = write(tmp_path, "memo.txt", SECRET)
    workbench.ingest([path, write(tmp_path, "ada.txt", "Ada Lund is an engineer in Sandvik.")])
    answer = workbench.ask(QUESTION, mode="quote")
    conversation = workbench.history.record(answer).conversation
    workbench.history.record(
        workbench.ask("Who is an engineer in Sandvik?", mode="quote"), conversation=conversation
    )
    workbench.question_sets.rate(answer, True)
    drafted = Question(
        "d", "Who hides the xylograph?", (Label("memo.txt", SECRET),), origin="model"
    )
    kept = Question("k", "Who is Ada?", (Label("ada.txt", "is an engineer"),))
    workbench.question_sets.save("set", [drafted, kept])
    workbench.evaluate("set")

    def standing():
        return workbench.history.answers(conversation)[0].sources[0].standing

    assert standing() == "stored"
    workbench.ingest(write(tmp_path, "memo.txt", "The xylograph was moved."))
    assert standing() == "changed"
    workbench.delete("memo.txt")
    assert standing() == "deleted"
    assert workbench.graph.search("Zorvath") == []
    assert len(traces_on_disk(workbench)) == 3

    purged = workbench.purge("memo.txt")
    assert traces_on_disk(workbench) == []
    assert workbench.library.deleted() == []
    assert "Backups" in purged.notes[0]
    first, second = workbench.history.answers(conversation)
    assert first.question == QUESTION
    assert first.text == PURGED
    assert standing() == "deleted"
    assert "Sandvik" in second.text
    assert workbench.question_sets.get("set").questions == (kept,)
    assert workbench.check().problems == ()


def test_purging_a_record_drops_the_original_that_holds_it(workbench, tmp_path):
    workbench.ingest(write_records(tmp_path, {"a": ("", SECRET), "b": ("", "Bees hum.")}))
    assert "original" in workbench.purge("a").notes[-1]
    assert traces_on_disk(workbench) == []
    assert workbench.show("b")[0].text == "Bees hum."
    assert workbench.check().problems == ()


def test_a_purge_says_where_a_copy_remains(workbench):
    workbench.upload([("a.txt", SECRET.encode()), ("b.txt", SECRET.encode())])
    assert "uploads/b.txt" in workbench.purge("a.txt").notes[-1]


def test_a_purge_reaches_follow_ups_parts_and_near_misses(open_workbench, fake_ollama, tmp_path):
    workbench = open_workbench(llm={"base_url": fake_ollama.url}, answer={"plan": False})
    workbench.ingest([write(tmp_path, "memo.txt", SECRET), write(tmp_path, "b.txt", "Bees hum.")])
    fake_ollama.pieces, conversation = [SECRET], workbench.history.start()
    for question in (QUESTION, "What does he hide, and do bees hum?", "Where is Peru?"):
        workbench.ask(question, conversation=conversation)
    workbench.ask("Do bees hum?", conversation=conversation, document="b.txt")
    workbench.ask("Who is he? What do bees do?", conversation=conversation, mode="quote")
    workbench.purge("memo.txt")
    assert traces_on_disk(workbench) == []
    assert "Bees hum." in workbench.history.answers(conversation)[-1].text
