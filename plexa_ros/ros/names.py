"""Every topic and service name, relative to the namespace, and the QoS that goes with it."""

from typing import Literal

from rclpy.exceptions import InvalidNamespaceException
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.validate_namespace import validate_namespace

from plexa_ros.core.errors import ConfigError
from plexa_ros.core.events import Priority

BODIES = "plexa/bodies"
PROGRESS = "plexa/progress"
INTENTS = "plexa/intents"
RESULTS = "plexa/results"
STATUS = "plexa/status"
GOAL = "plexa/goal"
RUN_GOAL = "plexa/run_goal"
RUN_TASK = "plexa/run_task"
STILL_WAITING = "plexa/still_waiting"
QUESTION = "plexa/question"
ANSWER = "plexa/answer"
NOTES = "plexa/notes"
SUBMIT_INTENT = "plexa/submit_intent"
APPROVE = "plexa/approve"
CANCEL = "plexa/cancel"
ESTOP = "plexa/estop"
RESUME = "plexa/resume"
RELOAD = "plexa/reload"
FORCE_RELOAD = "plexa/force_reload"
RELEASE = "plexa/release"
GET_WORLD = "plexa/get_world"
PEEK_WORLD = "plexa/peek_world"
GET_STATS = "plexa/get_stats"
GET_PICTURE = "plexa/get_picture"
BODY_REQUEST = "plexa/body_request"
REPORT_BAD_OUTCOME = "plexa/report_bad_outcome"

RELOAD_WITHIN_S = 30  # the Space answers by then, whatever its disk does

STREAM_QOS = QoSProfile(depth=1000)
STATUS_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A resent state would look fresh on arrival, so the Space takes it best-effort.
NEWEST_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


def checked_namespace(namespace: str) -> str:
    """With its leading slash, which people often leave out."""
    absolute = f"/{namespace.strip('/')}"
    try:
        validate_namespace(absolute)
    except InvalidNamespaceException as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise ConfigError(f"{namespace!r}: {cause}") from None
    return absolute


def of_body(
    body: str, part: Literal["discover", "call_tool", "stop", "release", "state", "peer"]
) -> str:
    return f"{BODIES}/{body}/{part}"


def of_events(priority: Priority) -> str:
    return f"plexa/events/{priority.value.lower()}"
