"""plexa goal"""

import argparse

from std_msgs.msg import String

from plexa_ros.cli.output import DONE, show
from plexa_ros.cli.remote import add_options, with_space
from plexa_ros.client.space import SpaceClient, sendable
from plexa_ros.core.errors import DataError, NoAnswerError
from plexa_ros.ros import names
from plexa_ros.system.waiting import holds_within

_BEATS_TO_SHOW = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="TEXT", help="the new standing goal (default: show the goal)"
    )
    parser.add_argument("--clear", action="store_true", help="remove the standing goal")
    add_options(parser, "goal", 'goal "Patrol the aisle."', "goal --clear")


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    if args.words and args.clear:
        raise DataError("give a goal or --clear, not both")
    waiting = None
    if args.words or args.clear:
        goal = " ".join(args.words)
        waiting = None if await _set(space, goal) else goal
    current = (await space.ready()).goal
    lines = [current or "no goal"]
    if waiting is not None:
        lines = [
            "The new goal takes effect when the running task ends.",
            f"The goal now: {current}",
        ]
    show(args.json, {"goal": current, "waiting": waiting}, lines)
    return DONE


async def _set(space: SpaceClient, goal: str) -> bool:
    """Sends the goal, and says whether it has taken effect."""
    from plexa_ros.core.settings import MAX_GOAL_CHARS

    if len(sendable(goal)) > MAX_GOAL_CHARS:
        raise DataError(f"the goal has {len(goal)} characters; the limit is {MAX_GOAL_CHARS}")
    publisher = space.node.rclpy_node.create_publisher(String, names.GOAL, 1)
    await space.ready()
    if not await holds_within(publisher.get_subscription_count, space.wait_s):
        raise NoAnswerError(f"the Space does not listen on {names.GOAL}")
    publisher.publish(String(data=goal))
    sent_at = space.status.beat

    def is_settled() -> bool:
        beats = space.status.beat - sent_at
        return bool(beats >= _BEATS_TO_SHOW or (beats and space.status.goal == goal))

    if not await holds_within(is_settled, space.wait_s + _BEATS_TO_SHOW):
        raise NoAnswerError("the goal was sent, but then the Space stopped answering")
    return bool(space.status.goal == goal)
