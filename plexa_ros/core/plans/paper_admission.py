"""Passes a plan's steps through those of the gate's checks that need no state."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from plexa_ros.core.errors import Rejection
from plexa_ros.core.gate.gate import Facts, Gate
from plexa_ros.core.places.site import Site
from plexa_ros.core.plans.paper_call import PaperCall
from plexa_ros.core.plans.paper_repair import RepairSearch
from plexa_ros.core.plans.paper_state import WorkMeter
from plexa_ros.core.plans.paper_words import call_text, intent_of
from plexa_ros.core.plans.steps import CallStep, Step, Together
from plexa_ros.core.tools.model import OWN_BODY, ToolModel

_WORK_OF_THE_GATE = 8

StepsOf = Callable[[CallStep], Sequence[Step] | None]


@dataclass(frozen=True, slots=True)
class Admitted:
    """A step that has passed: a call, or else runs of other steps."""

    step: Step
    label: str = ""
    call: PaperCall | None = None
    runs: "Sequence[Sequence[Admitted]]" = ()  # branches, or the one run of a routine


def calls_of(parts: Sequence[Admitted]) -> Iterator[PaperCall]:
    for part in parts:
        yield from [part.call] if part.call else (c for run in part.runs for c in calls_of(run))


class StepAdmission:
    def __init__(self, gate: Gate, facts: Facts, steps_of: StepsOf, meter: WorkMeter) -> None:
        self.facts = facts
        self.meter = meter
        self._gate = gate
        self._steps_of = steps_of
        self._searches: dict[frozenset[str], RepairSearch] = {}
        self._sites: dict[tuple[str, str], Site] = {}

    def of_steps(self, steps: Sequence[Step], within: str = "") -> list[Admitted]:
        """Raises Rejection. Calls are numbered in the order in which they are written."""
        numbers = itertools.count(1)

        def admitted(step: Step) -> Admitted:
            if isinstance(step, Together):
                return Admitted(step, runs=[list(map(admitted, each)) for each in step.branches])
            label = f"{within}step {next(numbers)}, {call_text(step)}"
            try:
                inner = self._steps_of(step)
                call = self._of_call(step)
            except Rejection as rejection:
                raise Rejection(rejection.reason, f"{label}: {rejection.detail}") from None
            if inner is None:
                return Admitted(step, label, call)
            return Admitted(step, label, runs=[self.of_steps(inner, f"{label}: its ")])

        return list(map(admitted, steps))

    def search_among(self, bodies: frozenset[str]) -> RepairSearch:
        """It uses only tools that are allowed, and that say what they change."""
        if bodies not in self._searches:
            tools = {}
            for body in sorted(bodies):
                for name, tool in self.facts.bodies[body].tools.items():
                    self.meter.spend(1 if tool.model else 0.01)
                    if tool.model and self._gate.settings.allows(f"{body}.{name}"):
                        tools[body, name] = tool
            self._searches[bodies] = RepairSearch(tools, self._of_candidate)
        return self._searches[bodies]

    def _of_candidate(self, step: CallStep) -> PaperCall:
        self.meter.spend(_WORK_OF_THE_GATE)
        return self._of_call(step)

    def _of_call(self, step: CallStep) -> PaperCall:
        finding = self._gate.check_arguments(intent_of(step), self.facts)
        if finding.rejection:
            raise finding.rejection
        model = self.facts.bodies[step.target_body].tools[step.tool].model or ToolModel()
        site = self._site_of(step.target_body, step.tool)
        return PaperCall(step, model, finding.intent.parameters, site)

    def _site_of(self, body: str, tool: str) -> Site:
        if (body, tool) not in self._sites:
            site = self._gate.settings.site.for_tool(f"{body}.{tool}")
            own = {(OWN_BODY, name): f for (b, name), f in site.state_frames.items() if b == body}
            self._sites[body, tool] = replace(site, state_frames={**site.state_frames, **own})
        return self._sites[body, tool]
