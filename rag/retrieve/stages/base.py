"""What a retrieval stage declares. docs/development.md has a recipe for adding one."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from rag.core.config.profile import OFF, Profile
from rag.retrieve.trace import Candidate

if TYPE_CHECKING:
    from rag.retrieve.ranking import Ranking


class Slider(NamedTuple):
    """A setting that runs along a scale. `needs` is a setting that must be on for it to matter."""

    label: str
    help: str
    group: str
    low: float = 0.0
    high: float = 1.0
    step: float = 0.05
    needs: str = ""

    @property
    def values(self) -> list[Any]:
        """Every step of the range."""
        steps = round((self.high - self.low) / self.step)
        return [round(self.low + number * self.step, 6) for number in range(steps + 1)]


class Toggle(NamedTuple):
    """A setting that is on or off."""

    label: str
    help: str
    group: str

    @property
    def values(self) -> list[Any]:
        """Both positions."""
        return [False, True]


Controls = Mapping[str, Slider | Toggle]


class Loss(NamedTuple):
    """The stage that lost a passage, why, and by how much the passage fell short."""

    stage: str
    reason: str
    margin: float | None = None


class Stage:
    """One step of ranking. Most stages need only the four attributes and `run`.

    Attributes:
        name: Its key in a trace's timings, a candidate's score parts and a diagnosis.
        label: Its name on the pages.
        switch: The setting of `Profile` that switches it off; with none, it always runs.
        controls: The sidebar's slider or toggle for each of its settings.
    """

    name: str
    label: str
    switch = ""
    controls: ClassVar[Controls] = {}
    colour = "#8b8d98"  # of its part of a score bar
    is_optional = True  # if it fails, the search goes on without it and warns

    def is_on(self, profile: Profile) -> bool:
        """Tell whether the stage runs under a profile."""
        return not self.switch or getattr(profile, self.switch) != OFF[self.switch]

    def run(self, ranking: "Ranking") -> None:
        """Change the query, before fusion; or after it the scores, by `ranking.add`."""

    def reorder(self, ranking: "Ranking", rows: Iterator[int]) -> Iterator[int]:
        """Change the final order without changing scores. Work only as far as is read."""
        return rows

    def trace_columns(self, ranking: "Ranking", rows: list[int]) -> dict[str, Iterable[Any]]:
        """Return the values, for some rows, of any fields of `Candidate` that this stage fills."""
        return {}

    def explain(self, candidate: Candidate) -> Iterator[tuple[str, str]]:
        """Yield a label and a sentence for each thing that the stage did to a candidate."""
        for each in candidate.adjustments:
            if each.stage == self.name:
                yield self.label, f"{each.reason}: {each.amount:+.3f}"

    def why_dropped(self, ranking: "Ranking", row: int) -> Loss | None:
        """Say why the stage took a passage out, if it did."""
        return None

    def why_demoted(self, ranking: "Ranking", row: int, order: list[int]) -> Loss | None:
        """Say why `reorder` left out a passage whose score was enough, if it did."""
        return None

    def remedies(self, profile: Profile) -> dict[str, list[Any]]:
        """Return the values of each setting that a diagnosis may try."""
        return {setting: control.values for setting, control in self.controls.items()}
