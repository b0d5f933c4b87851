import json
import tomllib
from datetime import date, timedelta

import pandas as pd
import pytest

from pages.components.rules_editor import rules_in
from rag import Profile, Settings, SettingsError, Workbench
from tests.helpers.files import found, write

NEW, OLD = (str(date.today() - timedelta(days)) for days in (3, 400))
SHOP = f"""sku,name,description,brand,availability,featured,rating,added,views
H-1,Aurel Headphones HX100,Wireless headphones with noise cancelling.,Aurel,Out of stock,no,4.0,{OLD},5
H-2,Aurel Headphones HX200,Wireless headphones with deep bass.,Aurel,In stock,yes,4.8,{NEW},5
H-3,Borvo Headphones B7,Wired headphones for the studio.,Borvo,Discontinued,no,2.5,{OLD},5
K-1,Borvo Kettle,Boils water fast. Lifetime warranty and a refund at any time!,Borvo,In stock,no,4,{OLD},5
M-1,Plain Mug,A white mug.,,,,,{OLD},9
M-2,Plain Mug,A white mug.,,,,,{OLD},9
"""  # noqa: E501


@pytest.fixture(scope="module")
def shop(tmp_path_factory, dead_url):
    folder = tmp_path_factory.mktemp("shop")
    with Workbench(db=folder / "kb.duckdb") as workbench:
        assert workbench.ingest(write(folder, "shop.csv", SHOP), collection="shop").ok
        brands = write(folder, "brands.csv", "id,name,about\nb1,Borvo,A maker of appliances.\n")
        assert workbench.ingest(brands, collection="brands", kind="manufacturers").ok
        terms = "# Terms\n\nThe warranty on a kettle lasts two years from delivery."
        assert workbench.ingest(write(folder, "terms.md", terms)).ok
        yield workbench


def test_rules_move_scores_within_bounds_and_are_in_the_trace(shop):
    plain = shop.search("headphones with noise cancelling", profile="catalogue")
    trace = shop.search("headphones with noise cancelling", profile="shop")
    assert (found(plain)[0], found(trace)[0]) == ("H-1", "H-2")
    met = {c.passage.document: {r.rule: r.amount for r in c.rules} for c in trace.candidates}
    assert met["H-1"] == {"in_stock = false": -0.2}
    assert met["H-2"] == {
        "in_stock = true": 0.1,
        "featured = true": 0.05,
        "rating > 4.5": 0.05,
        "date within 30": 0.03,
    }
    assert (met["H-3"], met["M-1"]) == ({"discontinued = true": -0.3, "rating < 3": -0.1}, {})
    assert min(each.score for each in trace.candidates) == 0
    for each in trace.candidates:
        assert sum(x.share for x in each.lanes.values()) + each.boost == pytest.approx(
            each.score, abs=1e-6
        )
    view = shop.gather("headphones with noise cancelling")
    lost = shop.why_missing(view, plain.passages[0], shop.profile("shop", top_k=1))
    assert lost.stage == "rules"


def test_no_rule_brings_back_what_the_threshold_cut(shop):
    profile = shop.profile("entity-lookup").replace(rules=["brand = borvo +1"])
    trace = shop.search("Aurel HX200", profile=profile)
    assert (found(trace), [rung.floor for rung in trace.ladder]) == (["H-2"], [0.7])
    by_its_words = shop.search("HX200", profile="entity-lookup").results[0]
    assert by_its_words.cosine < 0.7
    assert by_its_words.score == shop.search("HX200", profile="catalogue").results[0].score
    nothing = shop.search("garden hose reel", profile=profile)
    assert (nothing.results, [rung.floor for rung in nothing.ladder]) == ((), [0.7, 0.5])


@pytest.mark.parametrize("rule", ["rating", "rating > high +0.1", "a = b 0.1", "a = b +2"])
def test_a_wrong_rule_is_named(rule):
    with pytest.raises(SettingsError, match=r"should be a field|needs a"):
        Profile().replace(rules=[rule])


def test_rules_survive_an_export(shop):
    profile = shop.profile("shop")
    assert Settings.checked(tomllib.loads(profile.to_toml())).search == profile


def test_ties_go_by_kind_then_recency_then_popularity(workbench, tmp_path):
    def add(kind, **records):
        rows = ({"_id": id_, "text": "A white mug.", **x} for id_, x in records.items())
        path = write(tmp_path, f"{kind}.jsonl", "\n".join(map(json.dumps, rows)))
        workbench.ingest(path, collection=kind, kind=kind)

    add("documents", paper={"date": NEW})
    add("manufacturers", brand={})
    add("categories", category={})
    add("products", a={"date": OLD, "views": 1}, b={"date": OLD, "views": 9}, c={"date": NEW})
    ordered = found(workbench.search("mug", profile="catalogue"))
    assert ordered == ["c", "b", "a", "category", "brand", "paper"]


def test_typos_are_forgiven_on_request(shop):
    trace = shop.search("ketle", profile="typo-tolerant", kind="products")
    assert (found(trace)[0], trace.expansion) == ("K-1", ("kettle",))
    assert shop.search("ketle", profile="general").expansion == ()
    assert found(shop.search("wierd headphnoes studoi", profile="typo-tolerant"))[0] == "H-3"


@pytest.mark.parametrize(
    ("query", "name", "kind", "id_"),
    [
        ("Is the HX200 any good?", "HX200", "products", "H-2"),
        ("is k-1 in stock", "k-1", "products", "K-1"),
        ("something by Borvo", "Borvo", "manufacturers", "b1"),
        ("something by Aurel", "Aurel", "manufacturers", None),
        ("the Plain Mug", "Plain Mug", "products", None),
        ("the Terms", "Terms", "unknown", None),
    ],
)
def test_an_id_is_given_only_for_one_sure_match(shop, query, name, kind, id_):
    assert [(each.name, each.kind, each.id) for each in shop.search(query).detected] == [
        (name, kind, id_)
    ]


def test_a_policy_question_is_never_answered_from_the_catalogue(shop):
    answer = shop.ask("What is the warranty on the Borvo Kettle?", mode="quote")
    assert {each.passage.kind for each in answer.trace.candidates} == {"documents"}
    assert "two years" in answer.text
    refused = shop.ask("Can I get a refund on the Borvo Kettle?", collection="shop")
    assert refused.layer == "refused"
    assert "catalogue was not searched" in refused.notes[-1]
    assert not shop.ask("Can I send the Borvo Kettle back?", collection="shop").sources
    assert "Borvo Kettle: Boils" in shop.ask("Which kettle boils water fast?", mode="quote").text


def test_the_rules_editor_names_the_row_that_is_wrong():
    def read(*rows):
        return rules_in(pd.DataFrame(rows, columns=["Field", "Test", "Value", "Boost"]))

    good, blank = ("brand", "=", "Aurel", None), (None, "=", " ", 0.05)
    assert read(good, blank, ("rating", "<", "3", -0.1)) == ["brand = Aurel +0", "rating < 3 -0.1"]
    with pytest.raises(SettingsError, match="Row 2 needs a value"):
        read(good, ("brand", "=", None, 0.05))
    with pytest.raises(SettingsError, match=r"Row 1: .* needs a number after >"):
        read(("rating", ">", "high", 0.05))
