"""From plexa/estop to the last of 10 bodies stopping, beside a bare rclpy fan-out.

An eleventh body is frozen, and the Space's brain never answers. One process asks for the stop and
holds the 10 bodies, so one clock times both ends.
"""

import signal
import socket
import threading
import time

import rclpy
from std_srvs.srv import Trigger

from bench.support.fleet import extra_names, run_extras
from bench.support.rig import median_and_p99_ms, new_rig, returned
from plexa_ros import Body, tool
from plexa_ros.bodies.host import BodyHost
from plexa_ros.ros import names
from plexa_ros.ros.context import ros_context
from plexa_ros.srv import CallTool, Discover, Stop
from test.support.probe import Probe
from test.support.waiting import wait_until

BODIES, FROZEN, SAMPLES = extra_names(10), "a_frozen", 60


class Finish:
    def __init__(self):
        self.times = {}
        self.crossed = threading.Event()

    def cross(self, name):
        self.times.setdefault(name, time.perf_counter())
        if len(self.times) == len(BODIES):
            self.crossed.set()


class Stoppable(Body):
    def __init__(self, name, finish):
        super().__init__(name)
        self.finish = finish

    def on_stop(self):
        self.finish.cross(self.name)

    @tool
    def rest(self):
        pass


def serve_plainly(node, name, finish):
    def stop(*_):
        finish.cross(name)
        return Stop.Response(stopped=True)

    node.create_service(Stop, names.of_body(name, "stop"), stop)
    node.create_service(CallTool, names.of_body(name, "call_tool"), lambda _, reply: reply)
    tools = Discover.Response(tools_json='{"rest": {}}')
    node.create_service(Discover, names.of_body(name, "discover"), lambda *_: tools)


def time_stops(as_bodies):
    finish, laps = Finish(), []
    with ros_context([]) as context:
        operator, plain = Probe(context, "operator"), Probe(context, "bodies")
        host = BodyHost(context, [Stoppable(name, finish) for name in BODIES if as_bodies])
        if as_bodies:
            host.start()
        else:
            for name in BODIES:
                serve_plainly(plain.node, name, finish)
        estop = operator.node.create_client(Trigger, names.ESTOP)
        time.sleep(4)
        for _ in range(SAMPLES):
            operator.call(Trigger, names.RESUME)
            time.sleep(0.15)
            finish.times.clear()
            finish.crossed.clear()
            started = time.perf_counter()
            estop.call_async(Trigger.Request())
            assert finish.crossed.wait(5), "a body was not stopped"
            laps.append(max(finish.times.values()) - started)
            time.sleep(0.05)
        for each in (host, operator, plain):
            each.close()
    return laps


def fan_out():
    rclpy.init()
    node = rclpy.create_node("fan_out")
    clients = [node.create_client(Stop, names.of_body(name, "stop")) for name in [FROZEN, *BODIES]]

    def on_estop(_, reply):
        for client in clients:
            client.call_async(Stop.Request(reason="emergency stop"))
        return reply

    node.create_service(Trigger, names.ESTOP, on_estop)
    node.create_service(Trigger, names.RESUME, lambda _, reply: reply)
    rclpy.spin(node)


def measure(with_space, as_bodies):
    with new_rig() as rig, socket.create_server(("127.0.0.1", 0), backlog=500) as silent:
        frozen = rig.role(run_extras, [FROZEN])
        if with_space:
            url = f"http://127.0.0.1:{silent.getsockname()[1]}"
            brain = {"provider": "ollama", "model": "hung", "base_url": url}
            space = rig.space({"goal": "Stand by.", "brain": brain, "brain_interval_ms": 50})
            wait_until(lambda: f"{FROZEN} joined" in space.output)
        else:
            rig.role(fan_out)
            time.sleep(4)
        timer = rig.role(time_stops, as_bodies)
        time.sleep(3.5)  # until the new process and the one to be frozen have met
        frozen.send_signal(signal.SIGSTOP)
        return median_and_p99_ms(returned(timer))


if __name__ == "__main__":
    bare, bare_p99 = measure(with_space=False, as_bodies=False)
    print(f"{'bare fan-out':20} median {bare:5.2f} ms   p99 {bare_p99:5.2f} ms")
    for name, as_bodies in ("Space, plain nodes", False), ("Space, Body", True):
        median, p99 = measure(with_space=True, as_bodies=as_bodies)
        print(f"{name:20} median {median:5.2f} ms   p99 {p99:5.2f} ms   {median / bare:.2f}x")
