"""plexa do"""

import argparse
from typing import Any

from plexa_ros.action import RunGoal
from plexa_ros.cli.output import DONE, INTERRUPTED, REFUSED, show
from plexa_ros.cli.remote import Interruption, add_options, seconds, with_space
from plexa_ros.client.space import SpaceClient, sendable
from plexa_ros.client.task_follower import TaskFollower
from plexa_ros.core.errors import DataError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="TEXT", help="the task")
    parser.add_argument(
        "--until", default="", metavar="CONDITION", help="succeed only when this holds"
    )
    parser.add_argument("--max-steps", type=steps, default=0, help="default: the Space's")
    parser.add_argument(
        "--timeout", type=seconds, default=0.0, metavar="SECONDS", help="default: the Space's"
    )
    add_options(
        parser,
        'do "Put the red block in the bin."',
        'do "Go right." --until "state.cartpole.cart_pos > 0.9" --timeout 30',
        note="Ctrl-C cancels the task. With --json it prints one object a line.",
    )


def steps(text: str) -> int:
    if not 0 < int(text) < 2**32:
        raise argparse.ArgumentTypeError(f"{text} is not between 1 and {2**32 - 1}")
    return int(text)


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    if not (text := " ".join(args.words).strip()):
        raise DataError("the task is empty")
    if args.until:
        from plexa_ros.core.conditions.condition import Condition  # slow to import

        Condition(sendable(args.until))
    goal = RunGoal.Goal(
        goal=sendable(text),
        success_when=sendable(args.until),
        max_steps=args.max_steps,
        timeout_s=args.timeout,
    )
    interruption = Interruption()

    def on_step(step: Any) -> None:
        data = {"step": step.step, "id": step.intent_id, "text": step.text}
        line = f"{step.step:>2} {step.intent_id} {step.text}"
        interruption.unless_unheard(lambda: show(args.json, data, [line]))

    ending = await TaskFollower(space, on_step).run(goal, interruption)
    line = f"{'done' if ending.succeeded else 'not done'}: {ending.summary}"
    show(args.json, {"succeeded": ending.succeeded, "summary": ending.summary}, [line])
    if ending.succeeded:
        return DONE
    return INTERRUPTED if interruption.is_set() else REFUSED
