"""plexa do"""

import argparse
import sys
from typing import Any

from plexa_ros.action import RunTask
from plexa_ros.cli.following import STDOUT, OutputReaders, following
from plexa_ros.cli.keyboard import Keyboard, has_a_user
from plexa_ros.cli.output import DONE, INTERRUPTED, PIPE_CLOSED, REFUSED, show
from plexa_ros.cli.remote import Interruption, add_options, seconds
from plexa_ros.cli.task_lines import StepPrinter, ending_line, step_report
from plexa_ros.client.space import SpaceClient, sendable
from plexa_ros.client.task_follower import TaskFollower
from plexa_ros.core.errors import DataError
from plexa_ros.core.text import printable

_MODES = {
    RunTask.Goal.PREVIEW: "show the checked plan, and move nothing",
    RunTask.Goal.CONFIRM: "wait for your yes before each plan or call of the brain",
}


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
        help="how long the task may take from its start (default: the Space's task_timeout_s)",
    )
    modes = parser.add_mutually_exclusive_group()
    for mode, summary in _MODES.items():
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=summary)
    parser.set_defaults(mode=RunTask.Goal.RUN)
    parser.add_argument(
        "--queue",
        action="store_true",
        help="wait for the running task and those before this one (default: replace that task)",
    )
    parser.add_argument(
        "--no-questions",
        action="store_true",
        help="the brain may not ask you anything; this is the default without a terminal",
    )
    add_options(
        parser,
        'do "Put the red block in the bin."',
        'do "Go right." --until "state.cartpole.cart_pos > 0.9" --timeout 30',
        'do "Clear the table." --confirm',
        'do "Then water the plants." --queue',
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
    if args.queue and args.mode == RunTask.Goal.PREVIEW:
        raise DataError("a preview cannot wait in the queue; leave out --queue or --preview")
    if args.until:
        from plexa_ros.core.conditions.condition import Condition  # slow to import

        Condition(sendable(args.until))
    has_user = has_a_user() and not args.json
    goal = RunTask.Goal(
        goal=sendable(text),
        mode=args.mode,
        can_answer=has_user and not args.no_questions,
        success_when=sendable(args.until),
        max_steps=args.max_steps,
        timeout_s=args.timeout,
        queue=args.queue,
    )
    interruption = Interruption()
    printer = StepPrinter(lambda lines: show(False, None, lines), _show_progress)

    def on_step(step: Any) -> None:
        if readers.has_left(STDOUT):
            interruption.set()
        if args.json and (step.intent_id or args.queue):
            show(True, step_report(step), [])
            return
        keyboard.withdraw_prompt_for(step)
        printer.add(step)
        if has_user and has_a_user() and step in (task.question, task.held_plan):
            keyboard.prompt_for(step)
        elif step.status == "awaiting_approval":
            option = args.namespace and f" --namespace {args.namespace}"
            hint = f"   Answer with `plexa approve {step.intent_id}{option}` or `plexa deny`."
            _show_progress(hint)

    task = TaskFollower(space, on_step, _show_progress)
    keyboard = Keyboard(space, on_end_of_input=interruption.set)
    try:
        ending = await task.run(goal, interruption)
    finally:
        keyboard.withdraw_prompt()
        printer.close()
    if readers.has_left(STDOUT):
        return PIPE_CLOSED
    report = {"succeeded": ending.succeeded, "summary": ending.summary}
    show(args.json, report, [ending_line(ending)])
    if ending.succeeded:
        return DONE
    return INTERRUPTED if interruption.is_set() else REFUSED


def _show_progress(line: str) -> None:
    print(printable(line, 1000), file=sys.stderr)
