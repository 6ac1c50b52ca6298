"""A running Space, seen only through its ROS interface."""

import json

from std_srvs.srv import Trigger

from plexa_ros.msg import Intent, SpaceStatus, ToolResult
from plexa_ros.ros import names
from plexa_ros.srv import Approve, GetStats, GetWorld, SubmitIntent
from test.support.waiting import wait_until


class LiveSpace:
    """`intents`, `results` and `statuses` are lists that grow."""

    def __init__(self, probe, process=None):
        self.probe = probe
        self.process = process
        self.intents = probe.collect(Intent, names.INTENTS)
        self.results = probe.collect(ToolResult, names.RESULTS)
        self.statuses = probe.collect(SpaceStatus, names.STATUS, names.STATUS_QOS)

    @property
    def status(self):
        return wait_until(lambda: self.statuses, what="a heartbeat")[-1]

    def wait_for_bodies(self, *bodies):
        wait_until(lambda: set(bodies) <= set(self.status.bodies), what=f"bodies {bodies}")

    def submit(self, name, parameters=None):
        """`name` is "body.tool"; `parameters` a dict or JSON text."""
        body, _, tool = name.partition(".")
        text = parameters if isinstance(parameters, str) else json.dumps(parameters or {})
        return self.probe.call(
            SubmitIntent, names.SUBMIT_INTENT, target_body=body, tool=tool, parameters_json=text
        )

    def approve(self, intent_id, approved=True, parameters=None):
        text = "" if parameters is None else json.dumps(parameters)
        return self.probe.call(
            Approve, names.APPROVE, id=intent_id, approved=approved, parameters_json=text
        )

    def intent(self, **fields):
        """Waits for the first intent with these fields."""
        return _first(self.intents, fields)

    def result(self, **fields):
        return _first(self.results, fields)

    def estop(self):
        return self.probe.call(Trigger, names.ESTOP)

    def resume(self):
        return self.probe.call(Trigger, names.RESUME)

    def reload(self, force=False):
        return self.probe.call(Trigger, names.FORCE_RELOAD if force else names.RELOAD)

    def stats(self):
        return json.loads(self.probe.call(GetStats, names.GET_STATS).stats_json)

    def world(self):
        return json.loads(self.probe.call(GetWorld, names.GET_WORLD).world_json)

    def prompt(self):
        return self.probe.call(GetWorld, names.GET_WORLD).prompt


def _first(messages, fields):
    def find():
        return [m for m in messages if all(getattr(m, k) == v for k, v in fields.items())]

    return wait_until(find, what=fields)[0]
