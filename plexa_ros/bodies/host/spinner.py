"""A body's own rclpy node, whose callbacks run on the body's thread."""

import asyncio
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import ExternalShutdownException, ShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.subscription import Subscription

from plexa_ros.bodies.host.worker import Worker
from plexa_ros.bodies.outcomes import FAULTS
from plexa_ros.bodies.scope import is_sensing


class Spinner:
    """A thread waits on a stock executor, and hands over one ready callback at a time."""

    def __init__(
        self, name: str, host: Node, worker: Worker, on_error: Callable[[BaseException], object]
    ) -> None:
        self.node = Node(
            name,
            context=host.context,
            namespace=host.get_namespace(),
            cli_args=["--ros-args", "-r", f"__node:={name}"],  # launch renames a whole process
            start_parameter_services=False,
            parameter_overrides=[host.get_parameter("use_sim_time")],
        )
        self._worker = worker
        self._on_error = on_error
        self._executor = SingleThreadedExecutor(context=host.context)
        self._executor.add_node(self.node)
        self._handled = threading.Semaphore(0)
        self._is_closing = False
        self._thread = threading.Thread(target=self._wait, name=f"node {name}", daemon=True)
        self._thread.start()

    def close(self) -> None:
        # A callback that was ready as the body closed is dropped on purpose.
        warnings.filterwarnings("ignore", "coroutine 'Executor._make_handler", RuntimeWarning)
        self._is_closing = True
        self._handled.release()
        self._executor.create_task(lambda: None)  # ends the wait
        self._thread.join(1)
        self._executor.shutdown(0)
        self.node.destroy_node()

    def _wait(self) -> None:
        while not self._is_closing and self.node.context.ok():
            try:
                handler, entity, _ = self._executor.wait_for_ready_callbacks()
            except (ShutdownException, ExternalShutdownException):
                return
            except InvalidHandle:  # an entity was destroyed during the wait
                continue
            except Exception as error:  # without this thread, the body would be deaf
                # An ActionClient joins its node before it is fully built, which is no fault.
                if not isinstance(error, AttributeError):
                    self._worker.post(self._on_error, error)
                time.sleep(0.01)
                continue
            self._worker.post(self._handle, handler, entity)
            self._handled.acquire()

    def _handle(self, handler: Any, entity: object) -> None:
        is_sensing.set(isinstance(entity, Subscription))
        try:
            handler()
            if handler.done() and (error := handler.exception()):
                raise error
        except (*FAULTS, asyncio.CancelledError) as error:
            self._on_error(error)
        finally:
            self._handled.release()
