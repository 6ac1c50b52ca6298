"""plexa test"""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from plexa_ros.cli.evaluation.written import YAML_SUFFIXES
from plexa_ros.cli.output import DONE, REFUSED, show
from plexa_ros.cli.testing.junit import write_error, write_report
from plexa_ros.cli.testing.suites import Report, run_suites
from plexa_ros.core.errors import ConfigError

_EPILOG = """This command starts no ROS process, no body and no brain.

examples:
  plexa test cases.yaml
  plexa test cases/ --all-rules --junit report.xml
  plexa test --journal robot.jsonl --intent 3fa9c1-17 --config robot.yaml > incident.yaml"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, help="files of cases, or folders of those")
    parser.add_argument(
        "-c", "--config", type=Path, help="the space file (default: the `config` of each file)"
    )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML there")
    parser.add_argument(
        "--all-rules", action="store_true", help="fail if there is a rule that no case exercises"
    )
    parser.add_argument("--journal", type=Path, help="the journal that has the intent")
    parser.add_argument("--intent", metavar="ID", help="print that intent as a case, and run none")
    parser.epilog = _EPILOG


def run(args: argparse.Namespace) -> int:
    if args.journal or args.intent:
        return _print_case(args)
    if not args.files:
        raise ConfigError("name a file of cases, or a folder of those")
    if args.junit and args.junit.suffix.lower() in YAML_SUFFIXES:
        raise ConfigError(
            f"--junit would overwrite {args.junit}: give it a name such as report.xml"
        )
    try:
        report = run_suites(args.files, args.config)
    except ConfigError as error:
        if args.junit:
            write_error(args.junit, str(error))
        raise
    results = [result for suite in report.suites for result in suite.results]
    failed = sum(bool(result.failure) for result in results)
    unexercised = sum(map(len, report.unexercised.values()))
    ok = not failed and not (args.all_rules and unexercised)
    counts = f"{len(results) - failed} passed, {failed} failed"
    rules = f"{unexercised} not exercised" if unexercised else "all exercised"
    data = args.json and {
        "ok": ok,
        "passed": len(results) - failed,
        "failed": failed,
        **asdict(report),
    }
    show(args.json, data, [*_problems(report), f"cases: {counts}; rules: {rules}"])
    if args.junit:
        write_report(args.junit, report, args.all_rules)
    return DONE if ok else REFUSED


def _problems(report: Report) -> Iterator[str]:
    for suite in report.suites:
        for result in suite.results:
            if result.failure:
                yield f"{result.where}: FAILED on {suite.config}: {result.name}"
                yield f"  {result.failure}"
    for config, names in report.unexercised.items():
        yield from (f"{config}: no case exercises {name}" for name in names)


def _print_case(args: argparse.Namespace) -> int:
    from plexa_ros.cli.testing.from_journal import case_text

    if not (args.journal and args.intent and args.config) or args.files or args.junit:
        raise ConfigError(
            "to print a case, give --journal, --intent and --config, and nothing else"
        )
    text = case_text(args.journal, args.intent, args.config)
    show(args.json, {"yaml": text}, text.split("\n"))
    return DONE
