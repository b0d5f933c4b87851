import pytest

from rag import Label, ModelUnavailableError, Profile, Question, SettingsError, UnreadableFileError
from rag.evaluate.questions.files import parse_questions, to_jsonl
from rag.evaluate.questions.ratings import rating_of
from rag.evaluate.questions.saved_sets import FROM_CHAT

CSV = """Question,Document,Quote,Answerable
"Who, then?",a.md,Zoë did.,
"Who, then?",b.md,,
Why?,,,no
"""
QUESTIONS = [
    Question("Who, then?", "Who, then?", (Label("a.md", "Zoë did."), Label("b.md"))),
    Question("Why?", "Why?", answerable=False),
]
LEADER = "Who leads Project Kestrel?"


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode(),
        CSV.replace("\n", "\r\n").encode("utf-16"),
        f"Our questions;;;\n\n{CSV.replace(',', ';').replace('Who;', 'Who,')};;;\n".encode(
            "cp1252"
        ),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert parse_questions("Q.CSV", content) == QUESTIONS


def test_an_export_reads_back():
    assert parse_questions("q.jsonl", to_jsonl(QUESTIONS).encode()) == QUESTIONS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.csv", "question,doc\nWho?,a", "line 1 has no column named document"),
        ("q.csv", "a,b\n1,2", "line 1 should be a header"),
        ("q.csv", 'question,document\n"Two\nlines?",a\n,b', "line 4 needs a question"),
        ("q.csv", "question,document\nWho, then?,a", "line 2 has more cells"),
        ("q.csv", 'question,document\nA?,a\n"Who?,a\nB?,b', "line 3 has a quotation mark"),
        ("q.csv", "question,document,grade\nWho?,a,high", "line 2 has high as a grade"),
        ("q.csv", "question,document,quote\nWho?,,words", 'line 2 has evidence with no "document"'),
        ("q.jsonl", '{"text": "a", "answerable": false, "evidence": ["a"]}', "line 1 is marked"),
        (
            "q.jsonl",
            '{"_id": 1, "text": "a"}\n\n{"_id": 1, "text": "b"}',
            "line 3 repeats the id 1",
        ),
    ],
)
def test_a_malformed_line_is_named(name, text, message):
    with pytest.raises(UnreadableFileError, match=f"{name}: {message}"):
        parse_questions(name, text.encode())


def test_a_set_is_saved_changed_and_deleted(workbench):
    sets = workbench.question_sets
    sets.save("mine", QUESTIONS[:1])
    with pytest.raises(SettingsError, match="There is a question set mine"):
        sets.save("mine", [])
    sets.add("mine", QUESTIONS)
    assert list(sets.get("mine").questions) == QUESTIONS
    sets.add(
        "mine",
        [Question("Why?", "Why?", (Label("c.md"),)), Question("Why?", "Why?", (Label("d.md"),))],
    )
    assert sets.get("mine").questions[1].evidence == [Label("c.md"), Label("d.md")]
    sets.remove("mine", ["Why?"])
    assert list(sets.get("mine").questions) == QUESTIONS[:1]
    sets.delete("mine")
    assert sets.names() == []


def test_thumbs_and_marks_become_labels(demo_copy, workbench):
    sets, answer = workbench.question_sets, workbench.ask(LEADER, mode="quote")
    sets.rate(answer, True)
    assert (
        Label("projects/kestrel.md", "Ingrid Solvang leads the project.")
        in sets.from_chat(LEADER).labels
    )
    assert workbench.evaluate(FROM_CHAT).metrics["mrr"] == 1

    [other] = workbench.passages("travel hotel", limit=1)
    sets.mark(LEADER, other)
    sets.rate(answer, False)
    assert sets.from_chat(LEADER).labels == (Label(other.document, other.text),)
    sets.mark(LEADER, other, relevant=False)
    sets.rate(answer, None)
    sets.rate(workbench.ask("What is the capital of Peru?", profile=Profile(gate=0.5)), True)
    assert [question.answerable for question in sets.get(FROM_CHAT).questions] == [False]


def test_a_thumb_belongs_to_one_answer(demo_copy, workbench):
    sets = workbench.question_sets
    first, second = (workbench.ask(LEADER, mode="quote") for _ in range(2))
    sets.rate(first, True)
    labels = sets.from_chat(LEADER).labels
    assert rating_of(sets.from_chat(LEADER), second) is None
    sets.rate(second, False)
    assert sets.from_chat(LEADER).labels == labels
    sets.unlabel(LEADER, labels)
    sets.rate(workbench.ask(LEADER, profile=Profile(gate=0.9), document="travel-policy.md"), True)
    assert sets.from_chat(LEADER).labels == ()
    assert sets.from_chat(LEADER).answerable


def test_drafts_are_model_labelled_and_quote_their_passage(demo_copy, open_workbench, fake_ollama):
    workbench = open_workbench(llm={"base_url": fake_ollama.url})
    fake_ollama.pieces = ["Here is one.\n", 'Question: "Who is it?"']
    [question], unusable = workbench.draft_questions(3, seed=1)
    [label] = question.labels
    assert (question.text, question.origin, unusable) == ("Who is it?", "model", 2)
    assert label.quote in workbench.show(label.document)[0].text
    fake_ollama.status = 404
    with pytest.raises(ModelUnavailableError):
        workbench.draft_questions(1)


def test_a_label_names_a_file_in_any_usual_way_or_is_reported(demo):
    names = [
        "kestrel.md",
        "projects\\petrel.md",
        "./Projects/Kestrel.md",
        "C:\\x\\projects\\petrel.md",
    ]
    labels = tuple(map(Label, [*names, "other/kestrel.md", "nothing.md"]))
    assert demo.question_sets.unmatched([Question("q", "Who?", labels)]) == [
        "other/kestrel.md",
        "nothing.md",
    ]
