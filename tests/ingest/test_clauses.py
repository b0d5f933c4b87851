import pytest

from tests.helpers.files import blocks, pdf, read
from tests.helpers.look_alikes import contract

BODY = "The parties shall do all that this clause asks of them, in good time and in good faith. "
BODY += "Each bears its own costs of doing so, and keeps a record of them."


def paths(name, content):
    return list(dict.fromkeys(path for path, _ in blocks(read(name, content))))


def test_run_in_headings_leave_the_text_and_join_its_path():
    found = dict(blocks(read("a.txt", contract("A Ltd", "B Ltd")))[:-1])
    assert list(found)[1:] == ["1. Term", "2. Payment", "3. Termination", "4. Governing Law"]
    assert found["1. Term"].endswith("under Section 3.")
    assert found["4. Governing Law"].startswith("This Agreement shall be governed")


def test_clauses_nest_by_their_numbers_and_an_untitled_one_closes_its_sibling():
    text = (
        f"Exhibit 10.1\n\nARTICLE I\nGENERAL\n\n1.1 Scope. {BODY} (a) First Duty. {BODY}\n\n7\n\n"
        f"1.2 {BODY}\n\nARTICLE II - MONEY 2.1 Fees: {BODY} See Section 1.1. Nothing else applies."
    )
    assert paths("a.txt", text) == [
        "",
        "ARTICLE I GENERAL > 1.1 Scope",
        "ARTICLE I GENERAL > 1.1 Scope > (a) First Duty",
        "ARTICLE I GENERAL",
        "ARTICLE II - MONEY > 2.1 Fees",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1. Open the lid. Look in.\n2. Add water. Stir.\n3. Close it. Wait.",
        "".join(f"{name}\n{BODY}\n\n" for name in ("J. David Roe", "M. Ann Lee", "C. Todd Poe")),
        "1. Term 3\n2. Payment 4\n3. Governing Law 7\n\n" + BODY * 9,
    ],
)
def test_steps_initials_and_contents_are_not_clauses(text):
    assert paths("a.txt", text) == [""]


def test_a_pdfs_cover_and_bullets_stay_out_of_its_paths():
    cover = [("UNITED STATES", 22), ("FORM 10-K", 20), ("ORLO FOODS INC.", 18), (BODY, 9)]
    page = [("Item 1. Business", 13), ("• Sales rose a lot", 13), (BODY, 9), ("Products", 13)]
    assert paths("a.pdf", pdf([cover, [*page, (BODY, 9)]]))[1:] == [
        "Item 1. Business",
        "Item 1. Business > Products",
    ]
