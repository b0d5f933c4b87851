"""Looking into one turn: its scores, what is missing, the floor, the prompt and the times."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

import streamlit as st

from pages.components import charts
from pages.components.inspector.diagnosis import pick_passage, show_diagnosis
from pages.components.inspector.score_table import show_scores
from pages.components.text import callback, choose_passage, note, plain, small
from rag.answer.result import Answer
from rag.core.config.profile import Profile
from rag.core.documents import Passage
from rag.core.filters import Filters
from rag.retrieve.controls import setting_label
from rag.retrieve.explain.rank_changes import rank_changes
from rag.retrieve.pipeline import STAGES
from rag.retrieve.trace import Trace
from rag.serve.operations import Service
from rag.serve.operations.question_sets import ChatLabels
from rag.serve.operations.search import GatheredSearch
from rag.text.humanize import list_some, pluralize

_TIMED = {stage.name: stage.label for stage in STAGES} | {
    "embed": "Embed the question",
    "dense": "Dense lane",
    "bm25": "BM25 lane",
    "graph": "Graph lane",
    "variety": "Duplicates and MMR",
    "hyde": "HyDE",
}

state = st.session_state


@dataclass
class Inspector:
    """A turn, to be ranked again under the sliders' profile and filters where those differ."""

    service: Service
    answer: Answer
    key: str
    profile: Profile
    filters: Filters

    @property
    def has_changed(self) -> bool:
        """Whether the settings differ from those that the turn was made with."""
        return (self.profile, self.filters) != (
            self.answer.trace.profile,
            self.answer.trace.filters,
        )

    @property
    def _ranking_profile(self) -> Profile:
        is_plain = self.answer.layer == "searched" or self.answer.mode == "summary"
        return self.profile if is_plain else self.profile.for_answers()

    @cached_property
    def _search(self) -> GatheredSearch:
        return self.service.gather(self.answer.trace.query, self.filters)

    @cached_property
    def _trace(self) -> Trace:
        if not self.has_changed:
            return self.answer.trace
        return replace(self._search.rank(self._ranking_profile), profile=self.profile)

    @cached_property
    def _marked(self) -> Collection[int]:
        return self.service.evidence(self._labels.question.labels)

    @cached_property
    def _labels(self) -> ChatLabels:
        return self.service.chat_labels(self.answer)

    def show(self) -> None:
        """Draw the pane that is chosen."""
        panes = {
            "Why is this here?": self._scores,
            "Why is that missing?": self._missing,
            "Floor": self._floor,
            "Prompt": self._prompt,
            "Time": self._time,
        }
        first = next(iter(panes))
        pane = st.pills(
            "Look at",
            panes,
            default=first,
            required=True,
            key=f"pane{self.key}",
            label_visibility="collapsed",
        )
        panes[pane]()

    def _scores(self) -> None:
        pinned: Trace | None = state.get(f"baseline{self.key}")
        baseline, trace = pinned or self.answer.trace, self._trace
        moved = {each.passage.id: each for each in rank_changes(baseline, trace)}
        if pinned or self.has_changed:
            note(_since(baseline, trace, "the pinned baseline" if pinned else "this answer"))
        prompted = () if self.has_changed else self.answer.prompted
        tags = dict.fromkeys(self._marked, "relevant")
        show_scores(trace, self.key, prompted=prompted, moved=moved, tags=tags)
        with st.container(horizontal=True):
            pin = {f"baseline{self.key}": None if pinned else trace}
            st.button(
                "Unpin the baseline" if pinned else "Pin as baseline",
                f"pin{self.key}",
                on_click=state.update,
                args=[pin],
            )
            with st.popover("Mark a passage as relevant"):
                passages = (each.passage for each in trace.candidates)
                if chosen := choose_passage("Candidate", passages, f"candidate{self.key}"):
                    self._offer_mark(chosen)

    def _missing(self) -> None:
        trace = self._search.rank(self._ranking_profile)
        used = {each.rank for each in trace.results}
        near = [each.passage for each in trace.candidates if each.rank not in used]
        if passage := pick_passage(self.service, near, self.key):
            show_diagnosis(self._search, self._ranking_profile, passage)
            self._offer_mark(passage)

    def _offer_mark(self, passage: Passage) -> None:
        is_marked = passage.id in self._marked
        st.button(
            "Marked as relevant: undo" if is_marked else "Mark as relevant",
            f"mark{self.key}",
            help=f"Labels it in the set *{self._labels.question_set}*, on the Evaluation page.",
            on_click=callback(
                partial(self.service.mark_passage, relevant=not is_marked), self.answer, passage
            ),
        )

    def _floor(self) -> None:
        trace, cosines = self._trace, self._search.all_cosines()
        floor = trace.ladder[-1].floor if trace.ladder else self.profile.floor
        results = [each.cosine for each in trace.results if each.cosine is not None]
        charts.floor_histogram(cosines, floor, results)
        under = sum(cosine < floor for cosine in results)
        effect = (
            f"{int((cosines >= floor).sum()):,} of {pluralize(len(cosines), 'passage')} clear the "
            f"floor of {floor:g}. Of the results, {under} do not, and get no dense share."
        )
        off = "The floor is off. Raise it under Thresholds in the sidebar."
        small(
            f"The red line is the floor, and the triangles are the results. "
            f"{effect if floor else off}"
        )

    def _prompt(self) -> None:
        if not self.answer.prompt:
            small("No model wrote this reply, so there is no prompt.")
        for message in self.answer.prompt:
            small(message["role"].capitalize())
            plain(message["content"], "tl-prompt")

    def _time(self) -> None:
        trace = self.answer.trace
        times = {
            s: ms for s, ms in (trace.timings_ms | self.answer.timings_ms).items() if s != "total"
        }
        charts.bars(
            {_TIMED.get(s, s.capitalize()): ms for s, ms in times.items()},
            "Milliseconds",
            digits=1,
        )
        cached = " The search came from the cache." if trace.cached else ""
        method = f" Vector search: {trace.vector_search}." if trace.vector_search else ""
        small(
            f"This turn took {sum(times.values()):,.0f} ms. "
            f"A model's first use includes loading it.{cached}{method}"
        )


def _has_rewordings(trace: Trace) -> bool:
    return any(each.found_by for each in trace.candidates)


def _since(baseline: Trace, trace: Trace, name: str) -> str:
    changes = trace.profile.changes_from(baseline.profile).items()
    settings = [f"{setting_label(setting)} {old} → {new}" for setting, (old, new) in changes]
    if trace.filters != baseline.filters:
        settings.append("the filters")
    if _has_rewordings(baseline) and not _has_rewordings(trace):
        settings.append("only one wording is searched")
    if trace.corpus_version != baseline.corpus_version:
        settings.append("the documents")
    if not settings:
        return f"This is {name}. Move a slider to see what changes."
    moves = rank_changes(baseline, trace)
    kinds = [each.kind for each in moves]
    counts = [
        f"{kinds.count(kind)} {kind}" for kind in ("rose", "fell", "entered") if kind in kinds
    ]
    if left := [m.passage.context or m.passage.document for m in moves if m.kind == "left"]:
        counts.append(f"{len(left)} left ({list_some(left, most=3)})")
    return (
        f"Changed since {name}: {', '.join(settings)}.\nResults: {', '.join(counts) or 'the same'}."
    )
