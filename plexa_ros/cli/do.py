"""plexa do"""

import argparse
from typing import Any

from plexa_ros.action import RunGoal
from plexa_ros.cli.following import STDOUT, OutputReaders, following
from plexa_ros.cli.output import DONE, INTERRUPTED, PIPE_CLOSED, REFUSED, show
from plexa_ros.cli.remote import Interruption, add_options, seconds
from plexa_ros.client.space import SpaceClient, sendable
from plexa_ros.client.task_follower import TaskFollower
from plexa_ros.core.errors import DataError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="TEXT", help="the task, in your own words")
    parser.add_argument(
        "--until",
        default="",
        metavar="CONDITION",
        help="the task succeeds only when this condition is true",
    )
    parser.add_argument(
        "--max-steps",
        type=steps,
        default=0,
        metavar="COUNT",
        help="the most steps that the task may take (default: the Space's max_task_steps)",
    )
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=0.0,
        metavar="SECONDS",
        help="the longest time that the task may take (default: the Space's task_timeout_s)",
    )
    add_options(
        parser,
        'do "Put the red block in the bin."',
        'do "Go right." --until "state.cartpole.cart_pos > 0.9" --timeout 30',
        note="Ctrl-C cancels the task. With --json, each line is one JSON object.",
    )


def steps(text: str) -> int:
    if not 0 < int(text) < 2**32:
        raise argparse.ArgumentTypeError(f"{text} is not between 1 and {2**32 - 1}")
    return int(text)


@following
async def run(args: argparse.Namespace, space: SpaceClient, readers: OutputReaders) -> int:
    if not (text := " ".join(args.words).strip()):
        raise DataError("the task is empty; say what the robot should do")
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
        if readers.has_left(STDOUT):
            interruption.set()
        show(args.json, data, [line])

    ending = await TaskFollower(space, on_step).run(goal, interruption)
    if readers.has_left(STDOUT):
        return PIPE_CLOSED
    line = f"{'done' if ending.succeeded else 'not done'}: {ending.summary}"
    show(args.json, {"succeeded": ending.succeeded, "summary": ending.summary}, [line])
    if ending.succeeded:
        return DONE
    return INTERRUPTED if interruption.is_set() else REFUSED
