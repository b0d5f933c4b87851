import pytest

from rag import Profile, QueryError, SettingsError
from rag.answer.answerer import NO_FIGURE
from rag.answer.figures.replies import TWO_FIT
from rag.core.filters import read_conditions
from tests.helpers.files import found, write


def report(company, times):
    def row(label, *figures):
        texts = (f"{x * times:,}" if x > 0 else f"({-x * times:,})" for x in figures)
        return f"| {label} | {' | '.join(texts)} |\n"

    header = "| | 2023 | 2022 | 2021 |\n|-|-|-|-|\n"
    return (
        f"# {company} Annual Report 2023\n\n{company}\n\nFor the year ended December 31, 2023\n\n"
        f"## Segments\n\n($ in millions)\n\n{header}"
        + row("Europe sales", 400, 350, 300)
        + row("Asia sales", 800, 650, 800)
        + f"\n## Statement of income\n\n($ in millions)\n\n{header}"
        + row("Net sales", 1200, 1000, 1100)
        + row("Cost of sales", 720, 640, 700)
        + row("Research and development", 60, 50, 40)
        + row("Net income", 90, 75, 80)
        + f"\n## Statement of cash flows\n\n($ in millions)\n\n{header}"
        + row("Net cash provided by operating activities", 200, 150, 140)
        + row("Purchases of property and equipment", -50, -40, -30)
    ).encode()


ORDERS = b"""order,customer,status,total,day
1,Dale,open,200,2024-02-10
2,Fern,closed,500,2024-03-01
3,Dale,open,100,2024-03-31
4,Kiln,open,900,2024-04-02
5,Fern,cancelled,40,2025-03-05
"""
PRODUCTS = b"""name,description,price,added
Aria headphones,Wireless headphones with a long battery life,$249.00,2024-01-05
Bud headphones,Light wireless headphones,$79.00,2024-07-01
Cub speaker,A small speaker,$99.00,2023-03-01
"""


@pytest.fixture
def reports(open_workbench):
    workbench = open_workbench(llm={"model": ""})
    names = {"Orlo Foods Inc.": 1, "Brenna Pumps Inc.": 2}
    workbench.upload([(f"{name.split()[0]} 2023.md", report(name, x)) for name, x in names.items()])
    return workbench


def test_figures_are_looked_up_and_worked_out(reports):
    expected = {
        "What was Orlo's revenue in 2022?": "$1,000 million: Net sales, 2022",
        "What were Orlo's sales in Europe in 2023?": "$400 million",
        "How much did Brenna spend on capex in 2023?": "$100 million",
        "How fast did Orlo's capex grow in 2023?": "+25% (+$10 million)",
        "What was the change in Orlo's net sales from 2021 to 2022?": "-$100 million (-9.09%)",
        "By what percentage did Orlo's revenue grow in 2023?": "+20%",
        "What was Orlo's gross margin in 2023?": "40%",
        "What was Orlo's R&D as a percentage of revenue in 2023?": "5%",
        "What was Orlo's average revenue from 2021 to 2023?": "$1,100 million",
        "What was the sum of Orlo's net income in 2022 and 2023?": "$165 million",
        "In which year was Orlo's net income lowest?": "$75 million: Net income, 2022, the lowest",
    }
    for question, start in expected.items():
        answer = reports.ask(question)
        assert (answer.layer, answer.text[: len(start)]) == ("computed", start), question
    both = reports.ask("Compare the revenue of Orlo and Brenna in 2023.").text.partition("\n")[0]
    assert "$1,200 million" in both
    assert "$2,400 million" in both


def test_a_follow_up_asks_for_the_same_figure(reports):
    conversation = reports.history.start()
    asked = ("What were Orlo's sales in 2023?", "And for Asia?", "And in 2022?")
    figures = [reports.ask(each, conversation=conversation).short_answer for each in asked]
    assert figures == ["$1,200 million", "$800 million", "$650 million"]


def test_each_operand_is_cited_and_marked(reports):
    answer = reports.ask("What was Orlo's free cash flow in 2023?")
    assert answer.text.split("\n")[1] == "= 200 [1] − abs((50) [1])"
    [source] = answer.sources
    assert [source.passage.text[slice(*each)] for each in source.quotes] == ["200", "(50)"]


def test_no_figure_is_claimed_unless_its_cell_is_there(reports):
    for question in (
        "What was Tesla's revenue in 2022?",
        "What was Orlo's revenue in 2019?",
        "What was Orlo's revenue in Q2 2023?",
        "What was Orlo's revenue in Brazil in 2023?",
        "What was Orlo's adjusted net income in 2023?",
        "What was Orlo's revenue excluding Asia in 2023?",
        "What was Orlo's Europe gross margin in 2023?",
        "What was Orlo's revenue in 2023 in euros?",
        "What was Orlo's 3-year revenue growth in 2023?",
        "How many segments does Orlo have?",
        "How many research and development staff did Orlo have in 2023?",
        "Why did Orlo's revenue grow in 2023?",
    ):
        assert reports.ask(question).layer != "computed", question


def test_two_cells_that_fit_are_both_given_and_a_table_is_quoted_if_none_does(workbench):
    table = "| | 2023 | 2022 |\n|-|-|-|\n| Boats: | | |\n| Repairs | 5 | 4 |\n| Vans: | | |\n"
    workbench.upload([("costs.md", f"# Fleet costs\n\n{table}| Repairs | 9 | 8 |\n".encode())])
    both = workbench.ask("What were repairs in 2023?")
    assert (both.short_answer, TWO_FIT in both.notes) == ("5 or 9", True)
    quoted = workbench.ask("What were the repairs of vans and boats?", profile=Profile(gate=0))
    assert (quoted.layer, NO_FIGURE in quoted.notes) == ("quoted", True)


def test_a_user_adds_a_measure_which_is_never_run_as_code(reports, open_workbench, tmp_path):
    reports.close()
    measures = '[measures.own]\nnames = ["lab share"]\nformula = "research / revenue"\nunit = "%"\n'
    measures += '[measures.bad]\nnames = ["trap"]\nformula = "revenue + exit(1)"\n'
    file = write(tmp_path, "measures.toml", measures)
    with open_workbench(tables={"measures": str(file)}) as workbench:
        assert workbench.ask("What was Orlo's lab share in 2022?").short_answer == "5%"
        assert workbench.ask("What was Orlo's trap in 2022?").layer != "computed"
    with pytest.raises(SettingsError, match="cannot be read"):
        open_workbench(tables={"measures": str(tmp_path / "gone")}).ask("Orlo's revenue in 2022")


def test_a_written_figure_is_supported_if_it_works_out(reports, open_workbench, fake_ollama):
    reports.close()
    claims = ["grew 20% in 2023", "grew 30% in 2023", "fell 20% in 2023"]
    fake_ollama.pieces = [f"Orlo's revenue {each}. [1] " for each in claims]
    workbench = open_workbench(llm={"base_url": fake_ollama.url}, search={"gate": 0})
    answer = workbench.ask("Describe Orlo's net sales in 2023.")
    assert [each.verdict for each in answer.claims] == ["supported", "unsupported", "unsupported"]


def test_a_sheets_rows_are_counted_filtered_grouped_and_ranked(workbench):
    workbench.upload([("orders.csv", ORDERS)])
    expected = {
        "How many orders are open?": "3 (",
        "How many orders are not open?": "2 (",
        "How many open orders have a total over 150?": "2 (",
        "How many orders are neither open nor cancelled?": "1 (",
        "How many orders are open or closed?": "4 (",
        "How many customers are there?": "3 (",
        "Which customer has the fewest open orders?": "Fern: 0 (",
        "How many orders were placed in March 2024?": "2 (",
        "What is the average total of open orders?": "400 (",
        "How many orders are there per status?": "open: 3, closed: 1",
        "Which customer has the highest total?": "Kiln: 900 (",
    }
    for question, start in expected.items():
        assert workbench.ask(question).text[: len(start)] == start, question
    for question in (
        "How many orders are overdue?",
        "How many orders were open before 2021?",
        "How many orders are open or from Fern?",
        "How many customers have no open orders?",
    ):
        assert workbench.ask(question).layer != "computed", question


def test_ranges_are_given_as_filters_or_read_from_the_question(workbench):
    workbench.upload([("shop.csv", PRODUCTS)], kind="products", collection="shop")
    workbench.upload([("policy.md", b"Shipping is free for orders over $500.")])

    def titles(query, *conditions):
        trace = workbench.search(query, metadata=read_conditions(conditions))
        return [each.passage.title.split()[0] for each in trace.results if each.passage.record_id]

    assert titles("wireles hedphones under $100")[0] == "Bud"
    assert "Aria" not in titles("wireles hedphones under $100")
    assert "Aria" not in titles("headphones not over $100")
    assert titles("headphones for $100 or more") == ["Aria"]
    assert titles("headphones", "price>79", "price<=99") == ["Cub"]
    assert titles("headphones", "added>=2024-06-01") == ["Bud"]
    assert found(workbench.search("Is shipping free over $500?"))[0] == "policy.md"
    with pytest.raises(QueryError, match="should compare with a number"):
        titles("headphones", "price<cheap")
    workbench.upload([("hats.csv", b"id,name,price,colour\n9,Hat,5,red\n")], kind="products")
    assert workbench.search("hat", metadata={"colour": "<none>"}).results == ()
