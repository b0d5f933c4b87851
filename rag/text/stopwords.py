"""Function words, in normalised spelling. They are indexed, but they start no name."""

_LISTS = {
    "en": """
        a about after against all also although am among an and another any are as at be because
        been before being between both but by can could did do does doing during each either every
        for from had has have having he her here hers him his how however i if in into is it its
        many me might much must my neither no nor not of on once only or other our over s several
        shall she should since so some such than that the their them then there therefore these
        they this those though through thus to under unless until upon was we were what when where
        whereas whether which while who whom whose why will with within without would yet you your
    """,
    "de": """
        aber als am an auch auf aus bei bis da das dass dem den denen der deren des dessen die
        dies diese diesem diesen dieser dieses durch ein eine einem einen einer eines er es fur
        gab gibt haben hat hatte hatten ich ihr ihre ihrer im in ist kann konnen man mit nach
        nicht noch oder sein seine seiner sich sie sind so uber um und unter viel viele vom von
        vor wahrend wann war waren warum was weil welche welchem welchen welcher welches wem wen
        wenn wer werden wessen wie wir wird wo wodurch wofur womit wurde wurden zu zum zur
        zwischen
    """,
    "fr": """
        a au aux avec c ce ces cette combien comment d dans de des du elle elles en est et etaient
        etait ete il ils je l la le les leur leurs mais ne nous ont ou par pas pour pourquoi qu
        quand que quel quelle quelles quels qui quoi sa se ses son sont sur un une vous
    """,
    "es": """
        a al como con cual cuales cuando cuanto cuantos de del donde el ella ellos en era es esta
        este estos fue fueron ha han la las lo los para pero por que quien quienes se sin sobre
        son su sus un una unos y
    """,
    "zh": """
        的 了 是 在 和 与 及 或 等 也 都 就 而 但 被 把 将 从
        对 于 为 由 以 其 这 那 该 他 她 它 们 有 个 之
    """,
}

STOPWORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}
ANY_STOPWORD = frozenset[str]().union(*STOPWORDS.values())


def stopwords(language: str) -> frozenset[str]:
    """Return a language's function words; none where there is no list for it."""
    return STOPWORDS.get(language, frozenset())
