import pytest

from rag import NotFoundError, SettingsError
from rag.text.periods import dates_in, periods_in
from tests.helpers.files import found, pdf, write
from tests.helpers.look_alikes import contract

COVER = [
    "UNITED STATES SECURITIES AND EXCHANGE COMMISSION",
    "FORM 10-K",
    "ANNUAL REPORT PURSUANT TO SECTION 13 OF THE ACT",
    "For the fiscal year ended January 2, 2022",
    "Orlo Foods, Inc.",
    "(Exact name of registrant as specified in its charter)",
]
RELEASE = (
    "Brindle Reports Second-Quarter 2023 Results\n\nLEEDS, July 20, 2023 - Brindle Tools plc "
    "(LSE: BRT) today reported sales of £12 million."
)


def card_of(workbench, name, content):
    assert workbench.upload([(name, content.encode() if isinstance(content, str) else content)]).ok
    [card] = workbench.cards.listing(document=name)
    return card


def values(card):
    return {field: fact.value for field, fact in card.facts().items()}


def test_a_contract_gives_its_title_parties_roles_and_date(workbench):
    card = card_of(workbench, "scan_0042.txt", contract("Acme Works, Inc.", "Borealis GmbH"))
    assert values(card) == {
        "title": "Supply Agreement",
        "type": "agreement",
        "parties": "Acme Works, Inc.; Borealis GmbH",
        "date": "2021-03-05",
        "period": "",
    }
    assert [party.role for party in card.parties] == ["Buyer", "Supplier"]
    assert card.title.source == "first page"


def test_a_filing_is_of_the_year_that_its_weeks_mostly_lie_in(workbench):
    card = card_of(workbench, "0001.pdf", pdf([[(line, 11) for line in COVER]]))
    assert card.label == "Form 10-K (Orlo Foods, Inc., 2021)"
    assert card.type.value == "annual report"


def test_a_release_gives_its_quarter_and_ticker(workbench):
    card = card_of(workbench, "news.txt", RELEASE)
    assert (card.type.value, card.period.value) == ("earnings release", "Q2 2023")
    assert card.parties[0].short_names == ("BRT",)


def test_a_file_name_gives_what_the_text_does_not(workbench):
    card = card_of(workbench, "Orlo_2019_annual_report.txt", "We sold a good deal of soup.")
    assert values(card)["parties"] == "Orlo"
    assert (card.period.value, card.period.source) == ("2019", "file name")


def test_an_ordinary_page_has_no_parties_and_a_record_no_card(holding):
    workbench = holding(a="Acme Works Ltd makes anvils.")
    assert card_of(workbench, "a.md", "# Anvils\n\nAcme Works Ltd makes them.").parties == ()
    assert len(workbench.cards.listing()) == 1


def test_a_correction_steers_search_outlasts_a_new_version_and_can_be_undone(workbench, tmp_path):
    write(tmp_path, "in/b.txt", contract("Cedar Labs LLC", "Dunmore Ltd"))
    file = write(tmp_path, "in/a.txt", contract("Acme Works, Inc.", "Borealis GmbH"))
    workbench.ingest(tmp_path / "in")
    card = workbench.cards.correct("a.txt", parties=["Zenith Holdings"], period="fy22")
    assert (card.period.value, card.period.source) == ("2022", "corrected")
    assert set(found(workbench.search("Which law governs the Zenith contract?"))) == {"a.txt"}
    file.write_text(file.read_text() + "\n\nOne more line.")
    workbench.ingest(tmp_path / "in")
    assert values(workbench.cards.listing(document="a.txt")[0])["parties"] == "Zenith Holdings"
    assert workbench.cards.reset("a.txt").parties[0].name == "Acme Works, Inc."


@pytest.mark.parametrize("change", [{"date": "soon"}, {"period": "2021 or 2022"}])
def test_a_correction_that_cannot_be_read_is_refused(workbench, change):
    card_of(workbench, "news.txt", RELEASE)
    with pytest.raises(SettingsError, match="Write it like"):
        workbench.cards.correct("news.txt", **change)


def test_a_cards_fields_are_filters(demo):
    cards = demo.cards.listing(metadata={"card.type": "agreement", "card.party": "Veldmark"})
    assert [card.document for card in cards] == ["contracts/cable-supply-agreement.md"]
    trace = demo.search("revenue", metadata={"card.period": 2023})
    assert set(found(trace)) == {"reports/skerrin-annual-report-2023.md"}
    with pytest.raises(NotFoundError, match="A card has no field colour"):
        demo.search("revenue", metadata={"card.colour": "red"})


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        ("FY22 against FY 2021", ["2022", "2021"]),
        ("2022Q4, Q2 of FY2023 and 3Q21", ["Q4 2022", "Q2 2023", "Q3 2021"]),
        ("the first half of fiscal 2020", ["Q2 2020"]),
        ("$2019, 20.2019, model X2019 and 2019%", []),
    ],
)
def test_periods_are_read_as_people_write_them(text, periods):
    assert [str(each) for each in periods_in(text)] == periods


def test_a_date_that_could_be_read_two_ways_is_left_out():
    text = "this 15th day of July, 2010; 3/4/2011; 9/28/2004; 31 June 2020"
    assert [str(each.date) for each in dates_in(text)] == ["2010-07-15", "2004-09-28"]
