from unittest.mock import patch

import pytest

from rag import NotFoundError, Profile
from rag.core.config.paths import DEMO_FOLDER
from rag.models.embedder import Embedder
from rag.retrieve.controls import SLIDERS, why_disabled
from rag.retrieve.explain.rank_changes import rank_changes

TWO_HOPS = "Where did the leader of Project Kestrel earn her doctorate?"


def results(workbench, view, profile):
    return [each.passage for each in workbench.rank(view, profile).results]


def test_a_remedy_works_and_no_smaller_change_of_that_setting_does(demo):
    view, profile = demo.gather(TWO_HOPS), Profile()
    fifth, _, seventh = demo.rank(view).candidates[4:7]
    with patch.object(Embedder, "embed_query", side_effect=AssertionError):
        diagnosis = demo.why_missing(view, seventh.passage)
    assert diagnosis.stage in ("fusion", "chains")
    assert diagnosis.margin == pytest.approx(fifth.score - seventh.score)
    assert ("top_k", 7) in {(each.setting, each.value) for each in diagnosis.remedies}
    for remedy in diagnosis.remedies:
        changed = results(demo, view, profile.replace(**{remedy.setting: remedy.value}))
        assert changed[remedy.place - 1] == seventh.passage
        steps = SLIDERS[remedy.setting].values if remedy.setting in SLIDERS else []
        for value in (
            v for v in steps if abs(v - remedy.now) < abs(remedy.value - remedy.now) - 1e-9
        ):
            assert seventh.passage not in results(
                demo, view, profile.replace(**{remedy.setting: value})
            )
    assert demo.why_missing(view, fifth.passage).stage == "none"


def test_the_margin_is_the_gap_to_the_last_result(demo):
    view, profile = demo.gather(TWO_HOPS), Profile(hops=1)
    fifth, sixth = demo.rank(view, profile).candidates[4:6]
    diagnosis = demo.why_missing(view, sixth.passage, profile)
    assert (diagnosis.stage, diagnosis.margin) == (
        "fusion",
        pytest.approx(fifth.score - sixth.score),
    )


@pytest.mark.parametrize(
    ("stage", "change"),
    [
        ("chains", {"hops": 3}),
        ("rerank", {"rerank": 20, "rerank_weight": 1.0}),
        ("mmr", {"mmr": 0.3}),
        ("document", {"per_document": True}),
    ],
)
def test_the_stage_that_pushed_a_passage_out_is_named(demo, stage, change):
    view, before = demo.gather("Who makes the blades for Project Kestrel?"), Profile(hops=1)
    after = before.replace(**change)
    moved = rank_changes(demo.rank(view, before), demo.rank(view, after))
    left = [each.passage for each in moved if each.kind == "left"]
    diagnosis = demo.why_missing(view, left[0], after)
    assert diagnosis.stage == stage
    assert bool(diagnosis.remedies)
    assert len(left) == sum(each.kind == "entered" for each in moved)
    assert diagnosis.margin is None or diagnosis.margin > 0


def test_no_margin_is_negative_and_a_passage_keeps_its_identity(demo_copy, workbench):
    view, profile = workbench.gather(TWO_HOPS), Profile(per_document=True, mmr=0.3)
    trace = workbench.rank(view, profile)
    margins = [
        workbench.why_missing(view, c.passage, profile).margin for c in trace.candidates[:14]
    ]
    assert min(margin for margin in margins if margin is not None) >= 0
    for chunking in ("fixed", "structural"):
        file = DEMO_FOLDER / "documents/projects/kestrel.md"
        workbench.ingest(file, collection="demo", chunking=chunking)
    moved = rank_changes(trace, workbench.search(TWO_HOPS, profile=profile))
    assert {each.kind for each in moved} == {"stayed"}


def test_the_floor_says_by_how_much(demo):
    view, dense = demo.gather(TWO_HOPS), demo.profile("dense")
    best = demo.rank(view, dense).results[0]
    diagnosis = demo.why_missing(view, best.passage, dense.replace(floor=0.9))
    assert (diagnosis.stage, diagnosis.margin) == ("floor", pytest.approx(0.9 - best.cosine))
    assert {r.setting: r.value for r in diagnosis.remedies}["floor"] == int(best.cosine * 100) / 100


def test_some_passages_are_beyond_any_one_setting(demo):
    [passage] = demo.passages("travel hotel", limit=1)
    diagnosis = demo.why_missing(demo.gather("nacelle gearbox torque"), passage, "bm25")
    assert (diagnosis.stage, diagnosis.remedies) == ("lanes", ())
    assert "nowhere in the bm25 lane" in diagnosis.reason
    assert demo.why_missing(demo.gather("taxi", document="kestrel.md"), passage).stage == "filter"


def test_a_duplicate_and_a_deleted_passage(holding):
    workbench = holding(a="The tide turns.", b="The tide turns.", c="Tax.")
    [_, copy] = workbench.passages("tide")
    diagnosis = workbench.why_missing(workbench.gather("tide"), copy)
    assert (diagnosis.stage, [each.setting for each in diagnosis.remedies]) == (
        "duplicates",
        ["duplicates"],
    )
    workbench.delete("b")
    with pytest.raises(NotFoundError, match="no longer"):
        workbench.why_missing(workbench.gather("tide"), copy)


@pytest.mark.parametrize("name", ["default", "dense", "bm25"])
def test_a_knob_that_is_called_idle_changes_nothing(demo, name):
    view, profile = demo.gather(TWO_HOPS), demo.profile(name)
    idle = [setting for setting in SLIDERS if why_disabled(setting, profile)]
    assert idle
    for setting in idle:
        turned = profile.replace(**{setting: SLIDERS[setting].values[-2]})
        assert results(demo, view, turned) == results(demo, view, profile), setting
