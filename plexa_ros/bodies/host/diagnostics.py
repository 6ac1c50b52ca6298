"""Shows each body's problem counts on /diagnostics, while something subscribes."""

from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from plexa_ros.bodies.host.problems import Problems
from plexa_ros.bodies.host.shared_node import SharedNode
from plexa_ros.core.text import printable

_PERIOD_S = 1.0


def publish_diagnostics(shared: SharedNode, problems_by_body: Mapping[str, Problems]) -> None:
    try:
        publisher = shared.node.create_publisher(DiagnosticArray, "/diagnostics", 10)
    except RuntimeError as error:  # an SROS2 policy may forbid it, and the bodies must still run
        shared.node.get_logger().warning(printable(f"cannot publish /diagnostics: {error}"))
        return
    host = shared.node.get_fully_qualified_name()

    def publish() -> None:
        if publisher.get_subscription_count():
            statuses = [_status(host, *each) for each in problems_by_body.items()]
            publisher.publish(DiagnosticArray(header=shared.header(), status=statuses))

    shared.loop.every(_PERIOD_S, publish)


def _status(host: str, body: str, problems: Problems) -> DiagnosticStatus:
    recent = problems.recent
    return DiagnosticStatus(
        level=DiagnosticStatus.WARN if recent else DiagnosticStatus.OK,
        name=f"{host}: body {body}",
        message=printable(recent) or "no recent problem",
        hardware_id=body,
        values=[
            KeyValue(key=kind, value=str(count))
            for kind, count in sorted(dict(problems.counts).items())  # another thread may add one
        ],
    )
