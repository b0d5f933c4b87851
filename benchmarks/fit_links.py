"""Fits the weights of chain_links.py, and checks them on questions that the fit never saw.

The loss asks each relevant document to outscore all others after one round of links. Sets of plain
questions take part, so that links learn to leave those alone.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.options import data_option, keep_option, work_folder
from benchmarks.sets import SETS, Ingested, ingested
from rag.core.config.profile import Profile
from rag.evaluate.metrics import mean
from rag.evaluate.questions.records import Question, evenly_spaced
from rag.retrieve.ranking import Ranking
from rag.retrieve.stage_log import StageLog
from rag.retrieve.stages.chain_links import WEIGHTS, links_from
from rag.retrieve.stages.fusion import retrieve_and_fuse
from rag.retrieve.stages.multi_hop_chains import STARTS
from rag.retrieve.top_k import top_k, top_k_per_group

_FITTED_ON = ("2wiki", "2wiki-untitled", "hotpotqa", "musique", "scifact", "stackfaq", "xquad-en")
_QUESTIONS = 200  # from each set
_RIVALS = 20
_SHARPNESS = 30
_SHRINKAGE = 3e-4


class Case(NamedTuple):
    """A question's routes: its links, and a route with no `gap` to each of the lanes' best."""

    documents: np.ndarray
    is_relevant: np.ndarray
    own: np.ndarray
    gap: np.ndarray
    cues: np.ndarray


def _case(opened: Ingested, question: Question) -> Case:
    context, profile = opened.workbench.gather(question.text), Profile()
    ranking = Ranking(context, profile, StageLog())
    retrieve_and_fuse(ranking)
    own = ranking.score_so_far(np.arange(context.corpus.size))
    top = top_k(own, _RIVALS)
    rows, gaps, cues = [top], [np.zeros(len(top))], [np.zeros((len(top), len(WEIGHTS)))]
    for start in top[:STARTS]:
        links = links_from(context, [start])
        rows.append(links.rows)
        gaps.append(links.ceiling * (own[start] - own[links.rows]).clip(min=0))
        cues.append(links.cues)
    ends = np.concatenate(rows)
    names = context.corpus.values("document", ends)
    is_relevant = np.isin(names, [label.document for label in question.evidence])
    documents = context.corpus.documents[ends]
    return Case(documents, is_relevant, own[ends], np.concatenate(gaps), np.concatenate(cues))


def _loss(weights: np.ndarray, sets: list[list[Case]]) -> tuple[float, np.ndarray]:
    total, slope = _SHRINKAGE * weights @ weights, 2 * _SHRINKAGE * weights
    for cases in sets:
        for case in cases:
            strength = expit(case.cues @ weights)
            scores = case.own + case.gap * strength
            at = top_k_per_group(case.documents, scores)
            slopes = _SHARPNESS * (case.gap * strength * (1 - strength))[at, None] * case.cues[at]
            odds, relevant = np.exp(_SHARPNESS * scores[at]), case.is_relevant[at]
            others = odds[~relevant].sum() + 1
            ratio, share = others / odds[relevant], 1 / (len(cases) * max(1, relevant.sum()))
            # The outer logarithm keeps a hopeless question from outweighing the rest.
            total += share * np.log1p(np.log1p(ratio)).sum()
            pull = ratio / (1 + ratio) / (1 + np.log1p(ratio))
            slope += (
                share * pull @ (odds[~relevant] @ slopes[~relevant] / others - slopes[relevant])
            )
    return float(total), slope


def _fit(sets: list[list[Case]]) -> dict[str, float]:
    start = np.array([-3.0 if name == "prior" else 0.0 for name in WEIGHTS])
    fitted = minimize(_loss, start, (sets,), "L-BFGS-B", jac=True, options={"maxiter": 60})
    return dict(zip(WEIGHTS, fitted.x.round(1).tolist(), strict=True))


@click.command()
@data_option
@keep_option
def main(data: Path, keep: Path | None) -> None:
    """Print the fitted weights, and each set's score when each half is fitted on the other."""
    chosen, cases = [each for each in SETS if each.name in _FITTED_ON], []
    with work_folder(keep) as work:
        for each in chosen:
            with ingested(each, data, work) as opened:
                cases.append(
                    [_case(opened, q) for q in evenly_spaced(opened.questions, _QUESTIONS)]
                )
        click.echo(f"Fitted: {_fit(cases)}")
        halves = [_fit([found[half::2] for found in cases]) for half in (0, 1)]
        for each in chosen:
            scores = defaultdict(list)
            with ingested(each, data, work) as opened:
                for number, question in enumerate(evenly_spaced(opened.questions, _QUESTIONS)):
                    context = opened.workbench.gather(question.text)
                    for name, weights in (("as shipped", {}), ("held out", halves[1 - number % 2])):
                        with patch.dict(WEIGHTS, weights):
                            trace = opened.workbench.rank(
                                replace(context)
                            )  # with no links memoised
                        scores[name].append(opened.measure(trace, question))
            cells = (
                f"{name} {mean(found)[each.measures[0]]:.3f}" for name, found in scores.items()
            )
            click.echo(f"{each.name} {each.measures[0]}: {', '.join(cells)}")


if __name__ == "__main__":
    main()
