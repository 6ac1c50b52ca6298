"""A plain rclpy node on a stock executor, as a user's own program would be."""

import threading

import rclpy
from rclpy.action import ActionClient, ActionServer
from rclpy.executors import SingleThreadedExecutor

from test.support.waiting import PATIENCE_S, wait_until


class Probe:
    def __init__(self, context, name="probe", namespace=None):
        self.node = rclpy.create_node(name, context=context, namespace=namespace)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self._clients = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        while not self._closing.is_set():
            self.executor.spin_once(timeout_sec=0.1)

    def on_its_thread(self, function, *arguments):
        """For rclpy's ActionClient, which races an executor that spins on another thread."""
        task = self.executor.create_task(function, *arguments)
        wait_until(task.done)
        return task.result()

    def collect(self, kind, topic, qos=1000):
        """A list that grows with each message."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def publisher(self, kind, topic, qos=10, subscribers=1):
        """A publisher, once that many subscribers have matched it."""
        publisher = self.node.create_publisher(kind, topic, qos)
        wait_until(lambda: publisher.get_subscription_count() >= subscribers, what=topic)
        return publisher

    def action_client(self, kind, name):
        client = self.on_its_thread(ActionClient, self.node, kind, name)
        wait_until(client.server_is_ready, what=name)
        return client

    def call_async(self, kind, name, /, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        wait_until(self._clients[name].service_is_ready, what=name)
        return self._clients[name].call_async(kind.Request(**fields))

    def call(self, kind, name, /, **fields):
        future = self.call_async(kind, name, **fields)
        wait_until(future.done, what=f"a reply from {name}")
        return future.result()

    def close(self):
        if not self._closing.is_set():
            self._closing.set()
            self.executor.wake()
            self._thread.join(PATIENCE_S)
            self.executor.remove_node(self.node)
            # rclpy leaves these alive, and a later test in this domain would find them.
            for waitable in list(self.node.waitables):
                if isinstance(waitable, ActionServer):
                    waitable.destroy()
            self.node.destroy_node()
