"""Corrections to the graph: they hold, change searches, and can be undone."""

from random import Random

import pytest

from rag import NotFoundError, SettingsError
from tests.helpers.files import graph_of, query, write_records

RECORDS = {
    "film": ("Sea Song", "It is a film directed by Bob Ray. The National Film Board (NFB) paid."),
    "robert": ("Robert Raye", "Robert Raye is a director. He was born in Tromsø."),
    "ann": ("Ann Lee", "Ann Lee is a singer. She was born in Lima and admires Bob Ray."),
    "fans": ("Fans", "The NFB and Acme Works are fond of Ann Lee, as is Acme Work."),
}
QUESTION = "Where was the director of Sea Song born?"


@pytest.fixture
def films(holding):
    return holding(**RECORDS)


def reached_by_chain(workbench, question=QUESTION):
    return {each.passage.document for each in workbench.search(question).results if each.chain}


def neighbours(workbench, name):
    return {node.name for node in workbench.graph.neighbourhood(name).nodes[1:]}


def test_a_merge_changes_searches_survives_a_reingest_and_is_undone(films, tmp_path):
    before = graph_of(films)
    assert "robert" not in reached_by_chain(films)
    edit = films.edits.merge("Bob Ray", "Robert Raye")
    assert "robert" in reached_by_chain(films)
    films.delete("records.jsonl")
    films.ingest(write_records(tmp_path, RECORDS))
    assert films.graph.about("bob ray").entity.name == "Robert Raye"
    assert "robert" in reached_by_chain(films)
    assert films.check().problems == ()
    assert films.edits.undo() == edit
    assert graph_of(films) == before
    assert "robert" not in reached_by_chain(films)


def test_an_added_link_is_followed_and_a_rejected_one_is_not(films):
    films.edits.link("Bob Ray", "is the stage name of", "Robert Raye")
    [edge] = films.graph.neighbourhood("Robert Raye", origin="person").edges
    assert edge.label == "is the stage name of"
    assert edge.confidence == 1
    assert "robert" in reached_by_chain(films)
    films.edits.reject("Bob Ray", "Sea Song")
    assert "Bob Ray" not in neighbours(films, "Sea Song")
    assert "robert" not in reached_by_chain(films)


def test_a_hidden_entity_leads_nowhere_but_its_words_are_found(films):
    def names_on_paths():
        return {name for each in films.search(QUESTION).results for name in each.path}

    assert "Bob Ray" in names_on_paths()
    films.edits.hide("Bob Ray")
    assert films.graph.search("Bob Ray") == []
    assert "Bob Ray" not in names_on_paths()
    assert films.search("Bob Ray").results[0].passage.document in ("film", "ann")


def test_a_renamed_entity_goes_by_both_names_and_keeps_its_type(films):
    films.edits.rename("Ann Lee", "Annabel Leigh")
    films.edits.retype("Annabel Leigh", "Artist")
    assert [films.search(f"Who is {x}?").entities for x in ("Ann Lee", "Annabel Leigh")] == [
        ("Annabel Leigh",)
    ] * 2
    films.edits.undo(films.edits.listing()[0].id)
    entity = films.graph.about("Ann Lee").entity
    assert (entity.name, entity.type) == ("Ann Lee", "artist")


def test_a_rename_changes_neither_mentions_nor_type(holding):
    workbench = holding(
        a="We built a tidal barrage for Project Kestrel.", b="Ann Lee saw a tidal barrage."
    )
    first = workbench.edits.rename("tidal barrage", "The Wall")
    workbench.edits.rename("The Wall", "Severn Barrage")
    workbench.edits.undo(first.id)
    workbench.edits.rename("Project Kestrel", "Falcon")
    found = {each.name: (each.passages, each.type) for each in workbench.graph.search()}
    assert (found["Severn Barrage"], found["Falcon"]) == ((2, "concept"), (1, "event"))


def test_an_alias_or_a_namesake_is_split_off(films):
    assert films.graph.about("NFB").entity.name == "National Film Board"
    films.edits.split("NFB")
    assert films.graph.about("NFB").entity.name == "NFB"
    films.edits.split_namesake("Bob Ray", "ann", "Bob Ray (singer)")
    assert neighbours(films, "Bob Ray") == {"Sea Song"}
    assert neighbours(films, "Bob Ray (singer)") == {"Ann Lee"}
    assert all("Bob Ray" not in r.path for r in films.search(QUESTION).results)


def test_edits_that_build_on_each_other_hold(films):
    edits = films.edits
    retype = edits.retype("Robert Raye", "thing")
    edits.rename("Robert Raye", "Bobby")
    edits.merge("Bobby", "Lima")
    edits.undo(retype.id)
    assert films.graph.about("Lima").entity.type != "thing"
    edits.split("Bobby")
    assert neighbours(films, "Bobby") == {"Tromsø"}
    edits.split_namesake("Bob Ray", "ann", "Bob the Second")
    edits.merge("Bob the Second", "Bobby")
    edits.split_namesake("Bobby", "ann", "Bob the Third")
    assert neighbours(films, "Bob the Third") == {"Ann Lee"}


def test_a_new_name_is_not_taken_from_a_hidden_or_a_merged_entity(films):
    films.edits.hide("Lima")
    films.edits.merge("National Film Board", "Acme Works")
    for name, whose in (("Lima", "a hidden entity"), ("NFB", "another entity")):
        with pytest.raises(SettingsError, match=whose):
            films.edits.rename("Ann Lee", name)


def test_a_wrong_edit_is_explained_and_changes_nothing(films):
    for edit, arguments, error, message in (
        (films.edits.merge, ("NFB", "National Film Board"), SettingsError, "same entity"),
        (films.edits.merge, ("Nobody Known", "Ann Lee"), NotFoundError, "No entity"),
        (films.edits.rename, ("Ann Lee", "Bob Ray"), SettingsError, "or merge them"),
        (films.edits.rename, ("Ann Lee", "?"), SettingsError, "a letter"),
        (films.edits.split, ("Ann Lee",), SettingsError, "own name"),
        (films.edits.split_namesake, ("Ann Lee", "film", "A"), NotFoundError, "does not appear"),
        (films.edits.link, ("Ann Lee", " ", "Bob Ray"), SettingsError, "needs a name"),
        (films.edits.undo, (), NotFoundError, "no edit"),
    ):
        with pytest.raises(error, match=message):
            edit(*arguments)
    assert films.edits.listing() == []


def test_a_merge_is_suggested_until_it_is_decided(films):
    [suggestion] = films.edits.suggestions()
    assert {suggestion.entity.name, suggestion.into.name} == {"Acme Work", "Acme Works"}
    films.edits.keep_apart("Acme Works", "Acme Work")
    assert films.edits.suggestions() == []


def test_a_purge_takes_the_edits_and_vectors_of_its_names(films):
    films.edits.suggestions()
    films.edits.rename("Robert Raye", "Bobby")
    films.edits.reject("Ann Lee", "Bob Ray", "is a director")
    films.edits.split_namesake("Ann Lee", "fans", "Ann of the Fans")
    kept = [films.edits.rename("Ann Lee", "Annie"), films.edits.reject("Annie", "Lima", "born in")]
    assert "3 edits" in " ".join(films.purge("robert", "fans").notes)
    assert films.edits.listing() == kept
    assert "Raye" not in repr([query(films, f"FROM {t}") for t in ("names", "entity_vectors")])


@pytest.mark.parametrize("seed", range(2))
def test_any_edits_check_clean_and_undo_in_any_order(films, seed):
    random, before, edits = Random(seed), graph_of(films), films.edits
    for step in range(14):
        one, other = (each.name for each in random.sample(films.graph.search(limit=50), 2))
        facts = films.graph.about(one)
        edit, *arguments = random.choice(
            [
                (edits.merge, one, other),
                (edits.rename, one, f"Name {step}"),
                (edits.retype, one, "thing"),
                (edits.link, one, "knows", other),
                (edits.reject, one, other),
                (edits.hide, one),
                (edits.split_namesake, one, min(facts.documents), f"Other {step}"),
                *((edits.split, alias) for alias in facts.aliases),
            ]
        )
        edit(*arguments)
    for edit in random.sample(edits.listing(), 14):
        report = films.check()
        assert report.problems == ()
        assert report.notes == ()
        edits.undo(edit.id)
    assert graph_of(films) == before
