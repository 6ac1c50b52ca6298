"""Runs whole tasks with a model. docs/task-benchmark.md describes the method."""

import argparse
import asyncio
import sys
import uuid
from importlib import import_module
from pathlib import Path

from bench.support.rig import new_rig
from bench.tasks import results
from bench.tasks.baseline import in_a_loop
from bench.tasks.episode import Budget, Episode
from bench.tasks.reference import replay
from bench.tasks.report import label, print_report
from bench.tasks.space_agent import through_the_space
from plexa_ros.brains.build import build_brain
from plexa_ros.brains.settings import PROVIDERS, BrainSettings
from plexa_ros.core.errors import ConfigError, PlexaError
from plexa_ros.core.settings import Settings, checked
from plexa_ros.core.text import did_you_mean
from plexa_ros.spacefile import load_space_file

REPLY_TOKENS = 400  # a small model may write one reply without end
CONDITIONS = {"declared": True, "undeclared": False}
# Each agent with the conditions in which it runs, unless others are chosen.
AGENTS = {
    "baseline": list(CONDITIONS),
    "plans": list(CONDITIONS),
    "steps": ["undeclared"],
    "reference": ["undeclared"],
}


def parse(words):
    parser = argparse.ArgumentParser(
        "scripts/bench tasks",
        description=__doc__,
        usage="%(prog)s [options] [brain:=PROVIDER model:=NAME SETTING:=VALUE ...]",
        epilog="example: scripts/bench tasks brain:=ollama model:=qwen3:4b-instruct "
        "--results tasks.jsonl",
    )
    add = parser.add_argument
    add("--config", type=Path, help="a space file, of which only the `brain` section is used")
    add("--half", choices=["development", "unseen"], default="development")
    add("--tasks", nargs="+", metavar="NAME", help="tasks, or the worlds `house` and `babyai`")
    add("--agents", nargs="+", choices=AGENTS, default=["baseline", "plans", "steps"])
    add("--conditions", nargs="+", choices=CONDITIONS, help="with or without needs and effects")
    add("--cold", action="store_true", help="time only the first decision, with an empty cache")
    add("--results", type=Path, help="a JSON-lines file; the runs that it holds are skipped")
    add("--report", action="store_true", help="run nothing, and report all of --results")
    add("--show", action="store_true", help="print the prompts, the replies and the calls")
    add("--model-calls", type=int, default=Budget.model_calls, help="the most for one task")
    add("--output-tokens", type=int, default=Budget.output_tokens, help="the most for one task")
    args = parser.parse_args([word for word in words if ":=" not in word])
    args.overrides = dict(word.split(":=", 1) for word in words if ":=" in word)
    return args


def chosen_tasks(half, names):
    tasks = import_module(f"bench.tasks.{half}").TASKS
    known = [*(task.name for task in tasks), "house", "babyai"]
    for name in set(names or ()) - set(known):
        raise ConfigError(f"there is no {half} task {name!r}{did_you_mean(name, known)}")
    return [task for task in tasks if not names or {task.name, task.world} & set(names)]


def configured(args):
    """The brain's settings, and the Space's. Each word goes to the one that has such a key."""
    words = {"provider" if key == "brain" else key: value for key, value in args.overrides.items()}
    brain = {key: words.pop(key) for key in BrainSettings.model_fields if key in words}
    checked(Settings, words)
    if args.config:
        section = load_space_file(args.config).brain
        brain = {"provider": section.provider, **section.given(), **brain}
    if "provider" not in brain:
        raise ConfigError(
            "name a brain, as in `brain:=ollama model:=qwen3:4b-instruct`, or use --config"
        )
    if str(brain["provider"]).lower() in PROVIDERS.keys() - {"rules"}:
        brain.setdefault("max_tokens", REPLY_TOKENS)
    return checked(BrainSettings, brain), words


async def attempt(agent, episode, new_brain, settings):
    if agent == "reference":
        await replay(episode)
    elif agent == "baseline":
        await in_a_loop(episode, new_brain())
    else:
        variant = {"plans": False} if agent == "steps" else {}
        await through_the_space(episode, new_brain(), settings | variant)


def run(args):
    tasks = chosen_tasks(args.half, args.tasks)
    has_brain = args.agents != ["reference"]
    brain, settings = configured(args) if has_brain else (None, {})

    def new_brain():
        return build_brain(brain, args.config and args.config.absolute().parent)

    model = new_brain().identity if has_brain else "no model"
    budget = Budget(1 if args.cold else args.model_calls, args.output_tokens)
    show = (
        (lambda text: print(f"{text}\n", end="", flush=True)) if args.show else (lambda text: None)
    )
    rows = results.load(args.results) if args.results else {}
    # One agent and condition at a time, so that each finds its own prefix in the server's cache.
    runs = [
        (agent, CONDITIONS[condition], task)
        for agent in args.agents
        for condition in args.conditions or AGENTS[agent]
        for task in tasks
    ]
    for agent, is_declared, task in runs:
        row = {"model": model, "half": args.half, "task": task.name, "agent": agent}
        row |= {"declared": is_declared, "cold": args.cold}
        key = results.key_of(row)
        if key not in rows:
            salt = f"{uuid.uuid4().hex[:6]}\n" if args.cold else ""
            episode = Episode(task, is_declared, budget, show, salt)
            asyncio.run(attempt(agent, episode, new_brain, settings))
            row |= {"world": task.world, "needs_search": task.needs_search, "settings": settings}
            rows[key] = row | episode.outcome()
            if args.results:
                results.append(args.results, rows[key])
            print(summary(rows[key]), flush=True)
        yield rows[key]


def summary(row):
    verdict = "timed" if row["cold"] else "solved" if row["success"] else "FAILED"
    flaws = ", false claim" * row["false_claim"] + ", unsafe" * bool(row["unsafe_calls"])
    return (
        f"{label(row):22}{row['task']:22}{verdict}{flaws}: {row['model_calls']} model calls, "
        f"{len(row['calls'])} steps, {row['seconds']:.1f} s"
    )


def main(words):
    args = parse(words)
    try:
        if args.report:
            if not (args.results and args.results.exists()):
                raise ConfigError("--report needs --results, with a file that exists")
            print_report(results.load(args.results).values())
        else:
            with new_rig():
                print_report(list(run(args)))
    except (PlexaError, OSError) as error:
        print(f"scripts/bench tasks: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
