"""Learned routines for people: in `plexa memory list`, and as the YAML of `routines:`."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from plexa_ros.core.describe import describe_steps
from plexa_ros.core.plans.steps import Step, Together, calls_in
from plexa_ros.core.text import printable
from plexa_ros.memory.routines.facts import VARIED
from plexa_ros.memory.routines.wording import LearnedRoutine, WordingTopic
from plexa_ros.memory.routines.words import Value, words_of
from plexa_ros.memory.store import FORMAT

_PREFACE = f"""\
Routines that memory learned (memory format {FORMAT}). Read each one before you commit it:
memory also compares the starting state, and a written routine does not."""
_LONGEST_NAME = 56


def tools_of(topic: WordingTopic) -> set[str]:
    calls = (call for case in topic.cases for call in calls_in(case.steps))
    return {f"{call.target_body}.{call.tool}" for call in calls}


def summary(topic: WordingTopic, checks: int) -> dict[str, Any]:
    routines = []
    for routine in topic.routines():
        names = _parameter_names(routine)
        steps = routine.template.filled([f"${name}" for name in names])
        values = {name: routine.seen_in(slot) for slot, name in enumerate(names)}
        times = len(routine.agreeing)
        routines.append({"steps": describe_steps(steps), "times": times, "values": values})
    about = topic.subject._asdict()
    return {
        "topic": about.pop("id"),
        **about,
        "times_needed": topic.cases_needed(checks),
        "refutations": topic.refutations,
        "routines": routines,
    }


def summary_lines(topic: dict[str, Any]) -> list[str]:
    lines = [f"  tasks with these words need a plan that was made {topic['times_needed']} times"]
    for routine in topic["routines"]:
        lines.append(f"    {routine['times']:>5}  {routine['steps']}")
        for name, values in routine["values"].items():
            lines.append(f"             ${name}: {', '.join(map(str, values))}")
    return lines if topic["routines"] else ["  no plan has done a task with these words"]


def export(topics: Iterable[WordingTopic], checks: int) -> None:
    """Only those that have the evidence to be reused."""
    routines = CommentedMap()
    for topic in topics:
        for routine in topic.routines():
            written = _written(routine, topic.subject.goal)
            if len(routine.agreeing) < topic.cases_needed(checks) or written in routines.values():
                continue
            words = words_of(written["description"])
            stem = "_".join(word for word in words if word.isascii() and word.isalpha())
            name = _unused(stem[:_LONGEST_NAME] or "task", list(routines))
            routines[name] = written
            note = f"{topic.subject.brain} made this plan {len(routine.agreeing)} times."
            routines.yaml_set_comment_before_after_key(name, printable(note), indent=2)
    document = CommentedMap(routines=routines)
    document.yaml_set_start_comment(_PREFACE)
    writer = YAML()
    writer.indent(sequence=4, offset=2)
    writer.dump(document, sys.stdout)


def _written(routine: LearnedRoutine, wording: str) -> dict[str, Any]:
    template, names = routine.template, _parameter_names(routine)
    parameters = {}
    for slot, name in enumerate(names):
        seen = routine.seen_in(slot)
        if template.roles(slot):
            parameters[name] = _declaration(seen, routine)
        wording = wording.replace(
            f"{{{slot}}}", f"<{name}>" if name in parameters else str(seen[0])
        )
    steps = template.filled([f"${name}" for name in names], _escaped)
    return {"description": wording, "parameters": parameters, "steps": _written_steps(steps)}


def _declaration(seen: Sequence[Value], routine: LearnedRoutine) -> dict[str, Any]:
    """Where memory would take no new value, the routine allows only those that were seen."""
    constants: list[object] = []
    routine.template.filled(routine.template.values, constants.append)
    kind = "string" if isinstance(seen[0], str) else "number"
    alike = [each for each in seen if isinstance(each, str) == (kind == "string")]
    limits: dict[str, Any] = {}
    if constants or len(seen) < VARIED:
        limits = {"enum": sorted(alike)}
    elif kind == "number":
        limits = {"min": min(alike), "max": max(alike)}
    return {"type": kind, **limits, "required": True}


def _parameter_names(routine: LearnedRoutine) -> list[str]:
    """Each slot is named after the first argument that it fills."""
    names: list[str] = []
    for slot in range(len(routine.template.values)):
        roles = routine.template.roles(slot)
        name = roles[0].rpartition(".")[2] if roles else "unused"
        names.append(_unused(name if name.isidentifier() and name.isascii() else "value", names))
    return names


def _unused(name: str, taken: Sequence[str]) -> str:
    candidates = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(each for each in candidates if each not in taken)


def _escaped(constant: Any) -> Any:
    return f"${constant}" if isinstance(constant, str) and constant.startswith("$") else constant


def _written_steps(steps: Sequence[Step]) -> list[dict[str, Any]]:
    written = []
    for step in steps:
        if isinstance(step, Together):
            written.append(CommentedMap(together=list(map(_written_steps, step.branches))))
        else:
            call = CommentedMap(tool=f"{step.target_body}.{step.tool}")
            call.update({"parameters": step.parameters} if step.parameters else {})
            call.fa.set_flow_style()
            written.append(call)
    return list(written)
