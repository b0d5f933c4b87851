"""The stages of ranking, in order. Ranking is deterministic, and never embeds or calls the LLM."""

from rag.core.config.profile import Profile
from rag.retrieve.federated_search import private_side
from rag.retrieve.query_context import QueryContext
from rag.retrieve.ranking import Ranking
from rag.retrieve.stage_log import StageLog
from rag.retrieve.stages import (
    business_rules,
    faq_weights,
    fusion,
    mmr,
    multi_hop_chains,
    near_duplicates,
    query_expansion,
    relevance_feedback,
    rerank,
    scope,
    similarity_floor,
    spelling_correction,
    table_rows,
    tie_breaking,
)
from rag.retrieve.stages.base import Stage

STAGES: tuple[Stage, ...] = (
    # These change the query.
    scope.NarrowToScope(),
    spelling_correction.SpellingCorrection(),
    similarity_floor.FloorLadder(),
    faq_weights.FaqWeights(),
    # These find candidates and score them.
    fusion.Fusion(),
    query_expansion.QueryExpansion(),
    relevance_feedback.RelevanceFeedback(),
    table_rows.TableRows(),
    scope.PreferScope(),
    rerank.Rerank(),
    multi_hop_chains.MultiHopChains(),
    similarity_floor.FloorCut(),
    business_rules.BusinessRules(),
    # These change only the order.
    tie_breaking.TieBreaking(),
    near_duplicates.NearDuplicates(),
    mmr.MaximalMarginalRelevance(),
)
_WIDEST_LANE = 5000


def rank_rows(context: QueryContext, profile: Profile, log: StageLog) -> Ranking:
    """Run the stages that a profile switches on. `log` gets their times and failures."""
    context = private_side(context, profile)
    if not context.corpus.size or (context.allowed is not None and not context.allowed.any()):
        return Ranking(context, profile, log)
    size = max(profile.lane_size, profile.top_k)
    while True:
        ranking = _run_stages(context, profile.model_copy(update={"lane_size": size}), log)
        with log.timed("variety"):
            has_enough = len(ranking.results()) == profile.top_k
        if has_enough or size > min(len(ranking.scores), _WIDEST_LANE):
            return ranking
        size *= 4  # copies, or the chunks of a few long documents, fill every lane


def _run_stages(context: QueryContext, profile: Profile, log: StageLog) -> Ranking:
    ranking = Ranking(context, profile, log, [stage for stage in STAGES if stage.is_on(profile)])
    for stage in ranking.stages:
        if type(stage).run is Stage.run:
            continue  # it only reorders, which is timed as "variety"
        with log.optional(stage.name, stage.label) if stage.is_optional else log.timed(stage.name):
            stage.run(ranking)
    return ranking
