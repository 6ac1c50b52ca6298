"""Runs files of cases, each against its space files, and finds the rules that none exercises."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from plexa_ros.cli.evaluation.written import yaml_files
from plexa_ros.cli.testing.case_file import CaseFile, GateCase
from plexa_ros.cli.testing.mistakes import check_case, check_state
from plexa_ros.cli.testing.rig import GateRig
from plexa_ros.cli.testing.verdicts import Cause, Fate, fate_of
from plexa_ros.core.errors import ConfigError, MisplacedError
from plexa_ros.core.text import printable
from plexa_ros.spacefile import Location, SpaceFile, load_space_file
from plexa_ros.spacefile.validation import checked_document
from plexa_ros.spacefile.yaml_document import Document


@dataclass(frozen=True, slots=True)
class CaseResult:
    name: str
    where: str
    failure: str


@dataclass(frozen=True, slots=True)
class Suite:
    file: str
    config: str
    results: list[CaseResult]


@dataclass(frozen=True, slots=True)
class Report:
    suites: list[Suite]
    unexercised: dict[str, list[str]]  # by space file


def run_suites(paths: Sequence[Path], config: Path | None) -> Report:
    """Raises ConfigError at the first mistake in any file."""
    report = Report([], {})
    spaces: dict[Path, tuple[str, SpaceFile]] = {}
    for path in dict.fromkeys(file for given in paths for file in yaml_files(given)):
        document = Document(path)
        file = checked_document(document, document.data, CaseFile, document.where)
        for given in [config] if config else _configs(path, file):
            if given.resolve() not in spaces:
                spaces[given.resolve()] = os.path.relpath(given.resolve()), load_space_file(given)
            name, space = spaces[given.resolve()]
            rig = checked_rig(document, file, space)
            left = report.unexercised.setdefault(name, [guard.name for guard in rig.guards.all])
            report.suites.append(Suite(str(path), name, list(_results(document, file, rig, left))))
    return report


def checked_rig(document: Document, file: CaseFile, space: SpaceFile) -> GateRig:
    within: Location = ()
    try:
        rig = GateRig(space, file.bodies)
        check_state(file.state, rig)
        for at, case in enumerate(file.cases):
            within = ("cases", at)
            check_case(case, file.state, rig)
    except MisplacedError as error:
        where = document.where((*within, *error.location))
        raise ConfigError(f"{where}: {printable(str(error))}") from None
    return rig


def _configs(path: Path, file: CaseFile) -> list[Path]:
    if not file.config:
        raise ConfigError(f"{path} names no space file: add `config: robot.yaml`, or use --config")
    return [path.parent / each for each in file.config]


def _results(
    document: Document, file: CaseFile, rig: GateRig, left: list[str]
) -> Iterator[CaseResult]:
    """Takes each rule that a case exercises out of `left`."""
    for at, case in enumerate(file.cases):
        fate = fate_of(case, file.state, rig)
        meant = [c for c in fate.causes if (c.by, c.unknown) == (case.by, case.unknown)]
        has_passed = fate.verdict == case.expect and (case.expect == "allowed" or bool(meant))
        if has_passed and case.by in left and meant[0].is_decided:
            left.remove(case.by)
        failure = "" if has_passed else _failure(case, fate)
        yield CaseResult(case.name, document.where(("cases", at)).rpartition(": ")[0], failure)


def _failure(case: GateCase, fate: Fate) -> str:
    expected = _words(case.expect, [Cause(case.by, case.unknown)] if case.by else [])
    text = f"expected {expected}, but it is {_words(fate.verdict, fate.causes)}"
    return f"{text}: {fate.detail}" if fate.detail else text


def _words(verdict: str, causes: Sequence[Cause]) -> str:
    named = (f"{c.by} (unknown: {c.unknown})" if c.unknown else c.by for c in causes)
    return f"{verdict} by {' and '.join(named)}" if causes else verdict
