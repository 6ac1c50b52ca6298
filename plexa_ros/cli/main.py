"""Picks the verb, and imports only that one, so that the command starts fast."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from plexa_ros.cli.output import BAD_INPUT, INTERRUPTED, NO_SPACE, PIPE_CLOSED, discard_output
from plexa_ros.core.errors import NoAnswerError, PlexaError
from plexa_ros.core.text import did_you_mean
from plexa_ros.system.executable import print_error

VERBS = {
    "run": "start a Space, and the bodies that its space file lists",
    "scan": "write a draft of a space file for the robot that is running",
    "check": "find mistakes in a space file, and compare it with the running robot",
    "test": "test the rules of a space file on cases, with no robot",
    "watch": "open the live console",
    "status": "show the goal, queued tasks, the emergency stop, running calls and approvals",
    "bodies": "list the bodies, with their state",
    "tools": "list the tools, with their parameters",
    "goal": "show or set the standing goal",
    "do": "give the brain a task, and follow its steps",
    "chat": "talk with the brain at a prompt: tasks, questions, approvals and the stop",
    "notes": "list, add or delete the notes that outlast tasks",
    "call": "call one tool through the gate, and wait for its result",
    "look": "save a camera's picture, as a model would get it",
    "cancel": "cancel a running call, or a task that runs or waits",
    "approve": "approve a call that waits for approval",
    "deny": "deny a call that waits for approval",
    "estop": "emergency stop: stop every body until `plexa resume`",
    "resume": "end the emergency stop",
    "reload": "make the running Space read its space file again",
    "release": "end the wait for a body or a server that is gone for good",
    "stats": "show the Space's counters",
    "prompt": "show what the brain would see now, with its token count",
    "mcp": "offer the tools to an outside agent, as an MCP server on stdio",
    "log": "list the tasks and calls in the journal, with outcome, time and cost",
    "why": "explain one decision: what the brain saw and said, and what happened",
    "places": "list the places and zones, or record where the robot stands",
    "replay": "check the decisions in a journal again, with other safety rules",
    "memory": "list, forget or export the decisions that memory holds",
    "eval": "measure how well a brain decides, on situations with known answers",
}

_EPILOG = """examples:
  plexa run robot.yaml
  plexa do "Put the red block in the bin."
  plexa call cartpole.move_to position=0.5
  plexa estop --namespace robot1
  plexa VERB --help

exit codes:
  0  done
  1  refused or failed
  2  bad input
  3  no Space answers
  4  the outcome is unknown, so the call may have run
  5  done, but the output could not be written"""


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a robot's terminal may not be UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(list(sys.argv[1:] if argv is None else argv))
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        discard_output()
        return PIPE_CLOSED
    except ImportError:
        from plexa_ros.system.dependencies import require_dependencies

        require_dependencies()
        raise


def _run(words: Sequence[str]) -> int:
    args = _choose_verb(words)
    module = import_module(f"plexa_ros.cli.{args.verb}")
    parser = _parser(f"plexa {args.verb}", VERBS[args.verb])
    module.add_arguments(parser)
    # Unlike a subparser, this takes positionals on both sides of an option.
    args = parser.parse_intermixed_args(vars(args).pop("rest"), args)
    try:
        return int(module.run(args))
    except PlexaError as error:
        print_error(f"plexa {args.verb}", error)
        return NO_SPACE if isinstance(error, NoAnswerError) else BAD_INPUT


def _choose_verb(words: Sequence[str]) -> argparse.Namespace:
    listed = "".join(f"\n  {name:<9}{summary}" for name, summary in VERBS.items())
    parser = _parser(
        "plexa", f"One LLM brain drives many robot bodies, through a gate.\n\nverbs:{listed}"
    )
    parser.usage = "plexa [-n NAMESPACE] [--json] VERB ..."
    parser.epilog = _EPILOG
    parser.add_argument("verb", nargs="?", help=argparse.SUPPRESS)
    parser.add_argument("rest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    args = parser.parse_args(words)
    if args.verb is None:
        parser.exit(BAD_INPUT, parser.format_help())
    if args.verb not in VERBS:
        parser.error(f"there is no verb {args.verb!r}{did_you_mean(args.verb, VERBS)}")
    return args


def _parser(prog: str, description: str) -> argparse.ArgumentParser:
    """With the options that may stand before or after the verb."""
    parser = argparse.ArgumentParser(
        prog, description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "-n", "--namespace", default="", help="the ROS namespace of the Space (default: /)"
    )
    parser.add_argument("--json", action="store_true", help="print the output as JSON")
    return parser
