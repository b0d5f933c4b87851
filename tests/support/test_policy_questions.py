import pytest

from rag import Settings
from rag.models.embedder import load_embedder
from rag.support.policy_questions import is_about_policy

SHOPPING = """a gift for my mother-in-law | books by Sue Grafton | a scarf for my daughter-in-law
    | yellow legal pads | Superman Returns on Blu-ray | Sue Townsend audiobooks
    | a privacy screen for my laptop | a mug for a law graduate | Denis Law football shirt
    | what should I get my brother-in-law for Christmas? | The 48 Laws of Power hardback
    | regulation dartboard | a biography of Sue Perkins | window privacy film"""
POLICY = """what is your returns policy? | can I sue you if the ladder breaks? | refund for a kettle
    | is it legal to ride this scooter on the road? | is the toaster guaranteed? | privacy policy
    | do these helmets meet the regulations? | what does the law say about faulty goods?
    | how do I end my contract? | how do you settle disputes? | do you accept returns?
    | can I return the gift that I bought for my mother-in-law?"""


@pytest.mark.parametrize(("questions", "is_policy"), [(SHOPPING, False), (POLICY, True)])
def test_a_legal_word_in_its_everyday_sense_makes_no_legal_question(questions, is_policy):
    embed = load_embedder(Settings().embedding).embed_query
    asked = map(str.strip, questions.split("|"))
    assert [each for each in asked if is_about_policy(each, embed) != is_policy] == []


def test_a_title_of_the_catalogue_is_no_legal_question(workbench):
    titles = ["Legally Blonde", "Double Indemnity", "Terms of Endearment", "I Fought the Law"]
    rows = "".join(f"{title},A film on DVD.,9.99\n" for title in titles)
    workbench.upload([("films.csv", f"name,description,price\n{rows}".encode())])
    for title in titles[:3]:
        assert workbench.ask(f"{title} on DVD", profile="shop").trace.passages[0].title == title
    assert workbench.ask("What does the law say on copying a DVD?").trace.passages == []
