"""The gate, Quote mode and the verifier on the public sets, as tables for docs/benchmarks.md."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random
from statistics import mean

import click

from benchmarks.alterations import KINDS, altered
from benchmarks.options import data_option, keep_option, work_folder
from benchmarks.sets import Ingested, Set, ingested
from rag.answer.generate.excerpts import number_sources, split_excerpts
from rag.answer.verify.citations import without_citations
from rag.answer.verify.claim_verifier import ClaimVerifier
from rag.core.config.settings import Settings
from rag.evaluate.answers import contains_answer
from rag.evaluate.questions.records import evenly_spaced
from rag.models.cross_encoder import CrossEncoder, Entailment

Row = tuple[object, ...]

_SETS = ("xquad-en-halved", "xquad-en", "xquad-de", "2wiki", "hotpotqa", "musique")
_MOST = {"xquad-en": 300, "xquad-de": 200, "2wiki": 150}  # questions; of the others, all
_SENTENCES = 250
_ALL = 10**6


def answer_rows(name: str, opened: Ingested, most: int | None) -> Iterator[Row]:
    """Ask in Quote mode. A question is unanswerable if its evidence is not in the corpus."""
    workbench = opened.workbench
    stored = {passage.document for passage in workbench.passages(limit=_ALL)}
    groups: dict[bool, list[tuple[bool, bool, bool, int]]] = defaultdict(list)
    for question in evenly_spaced(opened.questions, most or _MOST.get(name)):
        answer = workbench.ask(question.text, mode="quote")
        evidence = {label.document for label in question.evidence}
        said = without_citations(answer.text) if answer.sources else ""
        has_all_evidence = evidence <= {source.passage.document for source in answer.sources}
        has_answer = contains_answer(said, question.answers)
        groups[evidence <= stored].append(
            (not answer.sources, has_answer, has_all_evidence, len(said.split()))
        )
    for is_answerable, results in sorted(groups.items(), reverse=True):
        refused, held, whole, lengths = zip(*results, strict=True)
        quoting = (
            f"{mean(held):.1%}",
            f"{mean(whole):.1%}",
            f"{mean([*filter(None, lengths)] or [0]):.0f}",
        )
        kind = "" if is_answerable else ", unanswerable"
        yield (
            name + kind,
            len(results),
            f"{mean(refused):.1%}",
            *(quoting if is_answerable else "–––"),
        )


def verifier_rows(opened: Ingested, most: int | None) -> Iterator[Row]:
    """Cite a sentence's own passage for it and for its altered copies, beside four others."""
    passages, random, verifier = opened.workbench.passages(limit=_ALL), Random(0), _verifier()
    whole = [e for p in passages for e in split_excerpts(p) if 8 <= len(e.text.split()) <= 60]
    flagged: dict[str, list[bool]] = {kind: [] for kind in ("true", *KINDS)}
    for each in evenly_spaced(whole, most or _SENTENCES):
        sources = number_sources([each.passage, *random.sample(passages, 4)], 1)
        copies = altered(each.text, each.passage.text, random.choice(passages).text, random)
        for kind, text in [("true", each.text), *copies]:
            claims = verifier.verify(f"{text} [1]", sources).claims
            flagged[kind].append(not all(claim.holds for claim in claims))
    flagged["all altered"] = [each for kind in KINDS for each in flagged[kind]]
    return ((kind, len(each), f"{mean(each):.1%}") for kind, each in flagged.items() if each)


def reworded_rows(data: Path, opened: Ingested, most: int | None) -> Iterator[Row]:
    """State 2wiki's gold triples as sentences, which are true but not in their sources' words."""
    passages, verifier = opened.workbench.passages(limit=_ALL), _verifier()
    with (data / "2wiki" / "queries.jsonl").open(encoding="utf-8") as lines:
        triples = [each for line in lines for each in json.loads(line)["metadata"]["evidences"]]
    facts = [
        (f"The {relation} of {subject} is {value}. [1]", number_sources(own, 1))
        for subject, relation, value in triples
        if (own := [p for p in passages if p.title == subject and value in p.text][:1])
    ]
    checked = (verifier.verify(*fact) for fact in evenly_spaced(facts, most or _SENTENCES))
    flagged = [not all(claim.holds for claim in each.claims) for each in checked]
    yield "true, reworded", len(flagged), f"{mean(flagged):.1%}"


def _verifier() -> ClaimVerifier:
    score = CrossEncoder(Settings().cross_encoder).score
    return ClaimVerifier(Entailment(Settings().entailment), score, "What does it say?")


def _set(name: str) -> Set:
    corpus = name.removesuffix("-halved")
    return Set(name, corpus, (), "halved" if corpus != name else "")


def _print(header: Row, rows: Iterator[Row]) -> None:
    for row in (header, ("---",) * len(header)):
        click.echo(f"| {' | '.join(map(str, row))} |")
    for row in rows:
        click.echo(f"| {' | '.join(map(str, row))} |")
    click.echo()


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*_SETS, "verifier"]))
@click.option("--most", type=click.IntRange(1), help="Take only so many questions or sentences.")
@data_option
@keep_option
def main(names: tuple[str, ...], most: int | None, data: Path, keep: Path | None) -> None:
    """Measure the named sets and the verifier, or all."""
    with work_folder(keep) as work:

        def rows(
            name: str, measure: Callable[[Ingested, int | None], Iterator[Row]]
        ) -> Iterator[Row]:
            with ingested(_set(name), data, work) as opened:
                yield from measure(opened, most)

        if sets := [name for name in _SETS if not names or name in names]:
            header = (
                "Set",
                "Questions",
                "Refused",
                "Holds the answer",
                "Quotes every hop",
                "Words",
            )
            _print(header, (row for n in sets for row in rows(n, partial(answer_rows, n))))
        if not names or "verifier" in names:
            both = rows("xquad-en", verifier_rows), rows("2wiki", partial(reworded_rows, data))
            _print(("Sentences", "Count", "Flagged"), chain(*both))


if __name__ == "__main__":
    main()
