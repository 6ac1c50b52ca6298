import asyncio
import json
import sys

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from plexa_ros import Body, Priority, tool
from plexa_ros.bodies.host import BodyHost
from plexa_ros.bodies.host.events import MAX_HOPS
from plexa_ros.msg import BodyEvent
from plexa_ros.ros.context import ros_context
from test.bodies.remote import Remote
from test.support.waiting import wait_until


class Peer(Body):
    def __init__(self, name, echoes=False):
        super().__init__(name)
        self.heard = []
        self.echoes = echoes

    def on_peer_event(self, sender, event_type, payload, priority):
        self.heard.append((sender, event_type, payload, priority))
        if self.echoes:
            self.emit(event_type)

    @tool
    def ping(self): ...


def follow(remote, beats):
    """Returns once the body has heard this Space, and so its links."""
    wait_until(lambda: remote.call("ping", **beats.ticket).status == "succeeded")


def test_a_flood_is_merged_and_every_event_is_counted(host):
    remote = host(body := Body("bumper"))
    critical, low = remote.events(Priority.CRITICAL), remote.events(Priority.LOW)
    for number in range(1000):
        body.emit("bump", {"number": number}, "critical")
    body.emit("note", priority=Priority.LOW)
    wait_until(lambda: low and sum(each.count for each in critical) == 1000)
    assert len(critical) < 100
    assert [each.sequence for each in critical] == list(range(1, len(critical) + 1))
    assert json.loads(critical[-1].payload_json) == {"number": 999}
    assert (low[0].body, low[0].priority, low[0].sequence) == ("bumper", "LOW", 1)


def test_events_wait_for_a_space_that_comes_later(probe):
    body = Body("early")
    body.emit("built", priority="critical")
    with ros_context([]) as context, BodyHost(context, [body]):
        body.emit("started", priority="critical")
        remote = Remote(probe, "early")
        wait_until(lambda: remote.states)
        events = remote.events(Priority.CRITICAL)
        wait_until(lambda: len(events) == 2)
    assert [(each.type, each.sequence) for each in events] == [("built", 1), ("started", 2)]


def test_a_peer_gets_once_what_only_a_recorder_heard_before_it_started(host, probe):
    recorded = probe.collect(BodyEvent, "plexa/bodies/right/peer")
    host(left := Peer("left"))
    left.send_to_peer("right", "early")
    wait_until(lambda: recorded)

    host(right := Peer("right"))
    wait_until(lambda: right.heard, what="the early event")
    again = wait_until(lambda: recorded[1:])[0]
    assert (again.header.frame_id, again.header.stamp) == ("resent", recorded[0].header.stamp)
    once_more = probe.publisher(BodyEvent, "plexa/bodies/right/peer", subscribers=2)
    once_more.publish(again)
    once_more.publish(BodyEvent(body="left", type="late"))

    wait_until(lambda: right.heard[-1][1] == "late")
    assert [event_type for _, event_type, *_ in right.heard] == ["early", "late"]


def test_a_link_carries_its_events_and_a_self_link_none(host, make_beats):
    left, right = Peer("left"), Peer("right")
    remote, _ = host(left, right)
    links = [("left", "right", ["slip", "last"]), ("left", "left", []), ("left", "No Name", [])]
    follow(remote, make_beats(links=links))
    left.emit("slip", {"force": 3}, Priority.HIGH)
    left.emit("unlinked")
    left.send_to_peer("left", "myself")
    left.emit("last")
    wait_until(lambda: len(right.heard) == 2)
    assert right.heard[0] == ("left", "slip", {"force": 3}, Priority.HIGH)
    assert (right.heard[1][1], left.heard) == ("last", [])


def test_the_first_peer_events_from_a_new_process_are_not_lost_to_discovery(host, spawn):
    host(right := Peer("right"))
    program = """
from plexa_ros import Body
class Left(Body):
    def on_start(self):
        for n in range(3):
            self.send_to_peer("right", "hello", {"n": n})
Left().run()
"""
    spawn(sys.executable, "-c", program)
    wait_until(lambda: len(right.heard) == 3)
    assert [payload["n"] for _, _, payload, _ in right.heard] == [0, 1, 2]


def test_a_cycle_that_branches_is_bounded_and_reported(host, make_beats):
    peers = [Peer(f"p{n}", echoes=True) for n in range(5)]
    remote, *_ = host(*peers)
    reports = remote.events(Priority.HIGH)
    follow(remote, make_beats(links=[(a.name, b.name, []) for a in peers for b in peers]))
    peers[0].emit("echo")
    assert json.loads(wait_until(lambda: reports)[0].payload_json)["hops"] == MAX_HOPS

    def has_died_down():
        before, states = sum(len(peer.heard) for peer in peers), len(remote.states)
        wait_until(lambda: len(remote.states) > states + 1)
        return before == sum(len(peer.heard) for peer in peers)

    wait_until(has_died_down)
    assert sum(len(peer.heard) for peer in peers) < 4**MAX_HOPS / 20
    assert {report.type for report in reports} == {"peer_cycle"}


def test_a_stop_cancels_peer_handlers_and_starts_no_more(host):
    class Slow(Peer):
        async def on_peer_event(self, sender, event_type, payload, priority):
            self.heard.append(event_type)
            try:
                await asyncio.Event().wait()
            finally:
                self.heard.append("cancelled")

    left, slow, witness = Peer("left"), Slow("slow"), Peer("witness")
    _, remote, _ = host(left, slow, witness)
    left.send_to_peer("slow", "first")
    wait_until(lambda: slow.heard)
    assert remote.stop().stopped
    left.send_to_peer("slow", "second")
    left.send_to_peer("witness", "second")
    wait_until(lambda: witness.heard)
    host.hosts[0].close()
    assert slow.heard == ["first", "cancelled"]


def test_a_bad_peer_event_is_counted_and_harms_nothing(host, probe):
    host(right := Peer("right"))
    publisher = probe.publisher(BodyEvent, "plexa/bodies/right/peer")
    publisher.publish(BodyEvent(body="left", type="bad", payload_json="{"))
    publisher.publish(BodyEvent(body="left", type="bad", priority="urgent"))
    publisher.publish(BodyEvent(body="left", type="good"))
    assert wait_until(lambda: right.heard) == [("left", "good", {}, Priority.NORMAL)]
    assert host.hosts[0].stats() == {"right": {"bad_peer_event": 2}}


def test_events_for_a_peer_that_never_listens_are_dropped_and_counted(host):
    host(left := Peer("left"))
    left.send_to_peer("absent", "hello")
    wait_until(lambda: host.hosts[0].stats()["left"] == {"events_dropped": 1})
    assert left.get_problem_counts() == {"events_dropped": 1}


def test_a_bodys_problems_show_on_diagnostics_and_outlast_its_host(host, probe):
    host(left := Peer("left"), right := Peer("right"))
    reports = probe.collect(DiagnosticArray, "/diagnostics")
    wait_until(lambda: reports)
    probe.publisher(BodyEvent, "plexa/bodies/right/peer").publish(BodyEvent(payload_json="{"))
    wait_until(lambda: reports[-1].status[1].values)

    calm, troubled = reports[-1].status
    assert (calm.name, calm.level, calm.values) == (
        "/left_host: body left",
        DiagnosticStatus.OK,
        [],
    )
    assert (troubled.hardware_id, troubled.level) == ("right", DiagnosticStatus.WARN)
    assert "a bad event" in troubled.message
    assert [(each.key, each.value) for each in troubled.values] == [("bad_peer_event", "1")]
    host.hosts[0].close()
    assert (left.get_problem_counts(), right.get_problem_counts()) == ({}, {"bad_peer_event": 1})
