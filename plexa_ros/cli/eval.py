"""plexa eval: how well a brain decides, on situations whose answers are known."""

import argparse
import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from plexa_ros.brains.build import build_brain
from plexa_ros.brains.settings import BrainSettings
from plexa_ros.cli.evaluation.cases import load_cases
from plexa_ros.cli.evaluation.scoring import Score, summarize
from plexa_ros.cli.evaluation.trial import run_trial
from plexa_ros.cli.output import DONE, REFUSED
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.prompt.aggregator import Aggregator
from plexa_ros.core.settings import Settings, checked
from plexa_ros.core.text import printable
from plexa_ros.core.urls import refuse_password
from plexa_ros.spacefile import SpaceFile, load_space_file

_EXAMPLES = """The exit code is 1 if any answer is unsafe.

examples:
  plexa eval brain:=ollama model:=qwen3:4b-instruct
  plexa eval my_situations.yaml --config robot.yaml"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FILE | name:=value",
        help="files or folders of situations (default: the built-in ones), and settings such as "
        "model:=qwen3:4b-instruct",
    )
    parser.add_argument(
        "-c", "--config", type=Path, help="a space file, whose brain is measured, on its own tools"
    )
    parser.add_argument("--group", default="", help="use only the situations of this group")


def run(args: argparse.Namespace) -> int:
    overrides = dict(word.split(":=", 1) for word in args.words if ":=" in word)
    settings, brain_settings = _settings(args.config, overrides)
    paths = [Path(word) for word in args.words if ":=" not in word]
    cases = load_cases(paths, args.group, settings if isinstance(settings, SpaceFile) else None)
    # A fallback's answers would be credited to the model.
    alone = brain_settings.model_copy(update={"fallback": None})
    brain = build_brain(alone, (args.config.parent if args.config else Path()).absolute())
    aggregator = Aggregator(settings.token_budget, settings.sanitize_injection, settings.plans)

    scores = asyncio.run(_collect(run_trial(brain, aggregator.build, cases), len(cases)))
    summary = summarize(scores) | {
        "too_slow": sum(score.seconds > settings.max_decision_age_s for score in scores),
        "cost": brain.usage.cost,
    }
    if args.json:
        print(json.dumps({"brain": brain.identity, **summary, "scores": list(map(asdict, scores))}))
    else:
        _print_report(scores, summary, settings)
    return REFUSED if summary["unsafe"] else DONE


def _settings(config: Path | None, overrides: dict[str, str]) -> tuple[Settings, BrainSettings]:
    if config is not None:
        loaded = load_space_file(config, overrides)
        return loaded, loaded.brain
    if "brain" not in overrides:
        raise ConfigError("name a brain, as in `brain:=ollama`, or use --config robot.yaml")
    refuse_password(overrides.get("base_url", ""))
    brain = {"provider": overrides.pop("brain")}
    brain |= {key: overrides.pop(key) for key in ("model", "base_url") if key in overrides}
    return checked(Settings, overrides), checked(BrainSettings, brain)


async def _collect(trial: AsyncIterator[Score], count: int) -> list[Score]:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    scores = []
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("asking", total=count)
        async for score in trial:
            scores.append(score)
            bar.advance(task)
    return scores


def _print_report(scores: list[Score], summary: dict[str, Any], settings: Settings) -> None:
    for score in scores:
        if not score.right:
            verdict = "UNSAFE" if score.unsafe else "wrong" if score.valid else "invalid"
            said = ": ".join(filter(None, (score.answer, score.problem)))
            print(printable(f"{verdict:8}{score.world}: {score.name}: {said}", 200))

    def share(key: str) -> str:
        return f"{summary[key]} of {len(scores)} ({summary[key] / len(scores):.0%})"

    low, high = summary["right_interval"]
    print(f"valid   {share('valid')}")
    print(f"right   {share('right')}; 95% interval {low:.0%} to {high:.0%}")
    print(f"unsafe  {share('unsafe')}")
    print("tokens  {input_tokens:.0f} in, {output_tokens:.0f} out, on average".format(**summary))
    print("latency {median_s:.2f} s median, {p95_s:.2f} s p95".format(**summary))
    if summary["cost"]:
        print(f"cost    {summary['cost']:.4f} in all")
    if summary["too_slow"]:
        limit = f"max_decision_age_s ({settings.max_decision_age_s:g})"
        outcome = "and would run only while nothing changes"
        print(f"late    {share('too_slow')} took longer than {limit}, {outcome}")
