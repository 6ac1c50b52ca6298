"""`plexa memory`: what a memory file holds. It works while Spaces are using the file."""

import argparse
from collections import Counter, defaultdict
from contextlib import closing
from datetime import datetime, timezone
from fnmatch import fnmatchcase
from math import inf
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from plexa_ros.cli import learned_routines
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.jsontext import dump
from plexa_ros.core.text import printable
from plexa_ros.memory.entries import Entry, Subject, decode_decision
from plexa_ros.memory.fitting.fit import fit
from plexa_ros.memory.regions import all_regions
from plexa_ros.memory.routines.wording import WordingTopic
from plexa_ros.memory.settings import MemorySettings
from plexa_ros.memory.store import FORMAT, Store
from plexa_ros.memory.topic import Topic
from plexa_ros.system.home import home_folder

_EXAMPLES = """\
Memory groups its decisions into topics, which are not ROS topics. A topic holds
the decisions for one goal, with one set of tools and one brain. The plans of
tasks that have the same wording are a topic too.

examples:
  plexa memory list robot.yaml
  plexa memory export warehouse.db > decisions.jsonl
  plexa memory export robot.yaml --routines > routines.yaml
  plexa memory forget robot.yaml --tool base.turn
  plexa memory forget robot.yaml --all"""
_DECISIONS_SHOWN = 10

Log = list[tuple[float, Entry]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "action",
        choices=("list", "forget", "export"),
        help="show the topics, delete them, or print each decision as a line of JSON",
    )
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        help="a memory file or a space file (default: the only memory file in $ROS_HOME/plexa)",
    )
    parser.add_argument("--space", help="only the topics of the Space with this name")
    parser.add_argument("--topic", help="only the topic whose id starts with this text")
    parser.add_argument(
        "--tool", help="only the topics with a decision that calls this body.tool or body.*"
    )
    parser.add_argument(
        "--routines",
        action="store_true",
        help="only learned routines, which `export` writes as YAML",
    )
    parser.add_argument("--all", action="store_true", help="forget every topic")


def run(args: argparse.Namespace) -> int:
    is_chosen = args.all or args.space or args.topic or args.tool or args.routines
    if args.action == "forget" and not is_chosen:
        raise ConfigError("say what to forget, with --topic, --tool, --space, --routines or --all")
    path, space, settings = _find(args.file)
    with closing(Store(path)) as store:
        logs = _select(store, args.space or space, args.topic or "", args.tool)
        wordings = {subject: _wording(subject, log) for subject, log in logs.items()}
        logs = {
            subject: log for subject, log in logs.items() if wordings[subject] or not args.routines
        }
        if args.action == "forget":
            store.forget(subject.id for subject in logs)
    if args.action == "export" and args.routines:
        learned_routines.export(filter(None, wordings.values()), settings.routine_checks)
    elif args.action == "export":
        _export(logs)
    elif args.action == "forget":
        ids = [subject.id for subject in logs]
        print(dump({"forgotten": ids}) if args.json else f"Topics forgotten: {len(ids)}")
        return 0 if ids or args.all else 1
    else:
        topics = [
            learned_routines.summary(wording, settings.routine_checks)
            if (wording := wordings[subject])
            else _summary(subject, log)
            for subject, log in logs.items()
        ]
        print(dump(topics) if args.json else "\n\n".join(map(_text, topics)) or "No topics.")
    return 0


def _find(file: Path | None) -> tuple[Path, str | None, MemorySettings]:
    """The memory file and, given a space file, that Space's name and settings."""
    if file is None:
        files = sorted(home_folder().glob("*.db"))
        if len(files) != 1:
            found = ", ".join(each.name for each in files) or "no memory file"
            raise ConfigError(
                f"name a memory file or a space file, because {home_folder()} has {found}"
            )
        return files[0], None, MemorySettings()
    if file.suffix.lower() not in (".yaml", ".yml"):
        return file, None, MemorySettings()
    from plexa_ros.spacefile import load_space_file

    settings = load_space_file(file)
    if settings.memory is None:
        raise ConfigError(f"{file} has no `memory` section")
    return settings.memory.file(settings.name), settings.name, settings.memory


def _select(store: Store, space: str | None, topic: str, tool: str | None) -> dict[Subject, Log]:
    subjects = {
        subject.id: subject
        for subject in store.subjects()
        if space in (None, subject.space) and subject.id.startswith(topic)
    }
    logs: dict[Subject, Log] = defaultdict(list)
    for name in sorted({subject.space for subject in subjects.values()}):
        for topic_id, time, entry in store.entries(name):
            if topic_id in subjects:
                logs[subjects[topic_id]].append((time, entry))
    return {each: log for each, log in logs.items() if not tool or _calls(each, log, tool)}


def _wording(subject: Subject, log: Log) -> WordingTopic | None:
    """None for a topic of single decisions."""
    if log[0][1].kind != "task":
        return None
    topic = WordingTopic(subject)
    for _, entry in log:
        topic.learn(entry)
    return topic


def _calls(subject: Subject, log: Log, pattern: str) -> bool:
    texts = {entry.decision for _, entry in log if entry.kind == "worked"}
    tools = {_in_words(text).partition(" ")[0] for text in texts}
    if wording := _wording(subject, log):
        tools = learned_routines.tools_of(wording)
    return any(fnmatchcase(tool, pattern) for tool in tools)


def _export(logs: dict[Subject, Log]) -> None:
    for subject, log in logs.items():
        about = {"format": FORMAT, "topic": subject.id, "space": subject.space}
        about |= {"goal": subject.goal, "brain": subject.brain}
        for time, entry in log:
            if entry.kind == "worked":
                moment = {"time": datetime.fromtimestamp(time, timezone.utc)}
                values = {"values": from_json(entry.context)["values"]}
                print(dump({**about, **moment, **values, "decision": from_json(entry.decision)}))


def _summary(subject: Subject, log: Log) -> dict[str, Any]:
    topic = Topic(subject)
    for _, entry in log:
        topic.learn(entry)
    regions = [
        {
            "decision": _in_words(region.decision),
            "where": region.description,
            "critical": critical,
            "agreeing": region.agreeing,
            "examples": region.examples,
        }
        for critical, tree in fit(list(topic.examples), subject.max_error).trees.items()
        for region in all_regions(tree)
        if region.least_clearance < inf
    ]
    counts = Counter(entry.decision for _, entry in log if entry.kind == "worked")
    decisions = {_in_words(text): times for text, times in counts.most_common()}
    about = {key: value for key, value in subject._asdict().items() if key != "id"}
    return {**topic.stats(), **about, "decisions": decisions, "regions": regions}


def _in_words(decision_json: str) -> str:
    decision = decode_decision(decision_json)
    if decision.action != "call":
        return decision.action
    arguments = dump(decision.parameters) if decision.parameters else ""
    return f"{decision.target_body}.{decision.tool} {arguments}".rstrip()


def _text(topic: dict[str, Any]) -> str:
    lines = [
        f"topic {topic['topic'][:8]} of {topic['space']}: {topic['goal']}",
        f"  brain: {topic['brain']}",
        *(learned_routines.summary_lines if "routines" in topic else _decision_lines)(topic),
    ]
    return "\n".join(printable(line) for line in lines)


def _decision_lines(topic: dict[str, Any]) -> list[str]:
    decisions = list(topic["decisions"].items())
    lines = [
        f"  exact repeats: {topic['repeat']['why_not'] or 'may be reused'}",
        f"  regions: {topic['region']['why_not'] or 'may be reused'}",
    ]
    for region in topic["regions"]:
        critical = region["critical"] and f" (CRITICAL {region['critical']})"
        share = f"{region['agreeing']} of {region['examples']}"
        lines.append(f"    {region['where']}{critical} -> {region['decision']}  [{share}]")
    lines.append(f"  decisions that worked: {sum(times for _, times in decisions)}")
    lines += [f"    {times:>5}  {decision}" for decision, times in decisions[:_DECISIONS_SHOWN]]
    if len(decisions) > _DECISIONS_SHOWN:
        rarer = len(decisions) - _DECISIONS_SHOWN
        lines.append(f"    and {rarer} rarer ones, which `plexa memory export` prints")
    return lines
