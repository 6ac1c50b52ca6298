"""A Body's tick at 60 Hz with state published, beside a bare rclpy timer that publishes the same.

Each runs in a process of its own, while this one subscribes and sends a heartbeat, as a Space does.
"""

import json
import math
import multiprocessing
import os
import time
from statistics import median

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from plexa_ros import Body
from plexa_ros.bodies.host import BodyHost
from plexa_ros.msg import BodyState, SpaceStatus
from plexa_ros.ros import names
from plexa_ros.ros.context import ros_context
from test.support.domains import LOCAL_ONLY, free_domain

HZ, WARM_UP_S, SECONDS, ROUNDS = 60, 1, 3, 3
CASES = ((1, 4), (1, 200), (10, 4))  # bodies, and state fields in each


class Sensor:
    def __init__(self, fields):
        self.fields = [f"field_{number}" for number in range(fields)]
        self.reads = 0

    def read(self):
        self.reads += 1
        return dict.fromkeys(self.fields, math.sin(self.reads))


class Ticking(Body):
    def __init__(self, name, sensor):
        super().__init__(name)
        self.sensor = sensor

    def tick(self):
        self.set_state(self.sensor.read())


def measure(sensors, run_for):
    """The slowest sensor's rate, and the share of a core used."""
    run_for(WARM_UP_S)
    reads, cpu, began = [each.reads for each in sensors], time.process_time(), time.monotonic()
    run_for(SECONDS)
    elapsed = time.monotonic() - began
    fewest = min(each.reads - before for each, before in zip(sensors, reads, strict=True))
    return fewest / elapsed, (time.process_time() - cpu) / elapsed


def with_bodies(count, fields):
    sensors = [Sensor(fields) for _ in range(count)]
    bodies = [Ticking(f"b{number}", sensor) for number, sensor in enumerate(sensors)]
    with ros_context([]) as context, BodyHost(context, bodies, tick_hz=HZ):
        return measure(sensors, time.sleep)


def with_bare_timers(count, fields):
    sensors = [Sensor(fields) for _ in range(count)]
    with ros_context([]) as context:
        node = Node("bare", context=context, start_parameter_services=False)
        for number, sensor in enumerate(sensors):
            publisher = node.create_publisher(BodyState, names.of_body(f"b{number}", "state"), 1)

            def publish(sensor=sensor, publisher=publisher):
                message = BodyState(state_json=json.dumps(sensor.read()))
                message.header.stamp = node.get_clock().now().to_msg()
                publisher.publish(message)

            node.create_timer(1 / HZ, publish)
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(node)

        def spin(seconds):
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                executor.spin_once()

        return measure(sensors, spin)


def in_a_process(status, function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result = pool.apply_async(function, arguments)
        while not result.ready():
            now = time.monotonic()
            status.publish(SpaceStatus(space_id="bench", beat=int(now * 1000), uptime_s=now))
            result.wait(0.2)
        return result.get()


def main():
    with free_domain() as domain:
        os.environ.update(LOCAL_ONLY, ROS_DOMAIN_ID=str(domain))
        with ros_context([]) as context:
            node = Node("listener", context=context)
            status = node.create_publisher(SpaceStatus, names.STATUS, names.STATUS_QOS)
            for number in range(max(count for count, _ in CASES)):
                topic = names.of_body(f"b{number}", "state")
                node.create_subscription(BodyState, topic, lambda _: None, names.NEWEST_QOS)
            print(f"Medians of {ROUNDS} runs. Targets: 59.5 Hz or more, and at most 2x the CPU.")
            print("bodies fields | Body Hz  bare Hz | Body CPU  bare CPU  ratio")
            for case in CASES:
                runs = [
                    in_a_process(status, with_bodies, *case)
                    + in_a_process(status, with_bare_timers, *case)
                    for _ in range(ROUNDS)
                ]
                hz, cpu, bare_hz, bare_cpu = map(median, zip(*runs, strict=True))
                print(
                    f"{case[0]:6} {case[1]:6} | {hz:7.1f} {bare_hz:8.1f} | "
                    f"{cpu:8.1%} {bare_cpu:9.1%} {cpu / bare_cpu:5.2f}x"
                )


if __name__ == "__main__":
    main()
