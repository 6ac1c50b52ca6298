"""Drafts a space file: sensors as state, and every tool and camera commented out."""

from collections.abc import Iterator

from plexa_ros.cli.survey.drafting.body import BodyDraft
from plexa_ros.cli.survey.drafting.entries import flow
from plexa_ros.cli.survey.drafting.hearing import listen
from plexa_ros.cli.survey.drafting.robots import endpoints_of, robots_in
from plexa_ros.cli.survey.drafting.tools import share_out
from plexa_ros.cli.survey.inspection import Inspection
from plexa_ros.cli.survey.reach import Survey
from plexa_ros.cli.survey.sensing import listen_to_sensors
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.tools.tool import MAX_TOOLS
from plexa_ros.ros.discovery import isolation_hint, opening
from plexa_ros.spacefile import load_space_file
from plexa_ros.spacefile.yaml_document import MAX_BYTES

_HEAD = """\
# Drafted by `plexa scan`. The brain can read the state below, and can do nothing yet.
# Remove the `# ` before each tool and camera that it may use, set the bounds, and run
# `plexa check`. A camera's frames go to the model, wherever that runs.
name: {name}
localhost_only: {reach}
goal: ""
brain: {{provider: rules, rules: []}}  # an LLM: {{provider: ollama, model: qwen3:4b-instruct}}"""
_MAP = "map"


def draft_file(seen: Survey, name: str, listen_s: float) -> str:
    """Raises ConfigError if the graph has nothing to wrap."""
    if not endpoints_of(seen.graph):
        raise ConfigError(
            f"no robot was found in the namespace {seen.graph.namespace}. Start the robot, and "
            f"check ROS_DOMAIN_ID and --namespace. {isolation_hint()}".rstrip()
        )
    robots = robots_in(seen.graph, name)
    share_out(robots)
    bodies = [BodyDraft(seen.node, seen.graph, robot) for robot in robots if robot.endpoints]
    topics = [topic for body in bodies for topic in body.topics.values()]
    listen(seen.node, topics, [body.transforms for body in bodies], listen_s)
    for body in bodies:
        body.finish()
    head = [_HEAD.format(name=name, reach=_reach(seen)), *_geography(bodies), "bodies:"]

    # The draft is tried as `plexa check` would, and a field that fails is commented out.
    file = load_space_file("the draft", content=_text(head, bodies).encode())
    readings = listen_to_sensors(Inspection(file), seen.node, seen.graph)
    for body in bodies:
        for entry in body.state:
            if body.name in readings and (fault := readings[body.name].faults.get(entry.name)):
                entry.disable(fault)
    return _text(head, bodies)


def _reach(seen: Survey) -> str:
    if endpoints_of(seen.graph) != endpoints_of(seen.local_graph):
        return "false  # the robot is on another machine, where any ROS node can move it"
    if cause := opening():
        return f"false  # {cause}, so the robot may be on another machine"
    if isolation_hint():
        return "true  # only this machine was searched; set it to false for a robot on another one"
    return "true  # the robot is on this machine"


def _geography(bodies: list[BodyDraft]) -> Iterator[str]:
    """A tool that goes to named places needs at least one."""
    worlds = {body.footing.world for body in bodies if body.footing and body.footing.world}
    tools = [tool for body in bodies for tool in body.tools]
    if any({"values": "places"} in t.keys.get("parameters", {}).values() for t in tools):
        starts = {
            f"{body.name}_start" if len(bodies) > 1 else "start": body.footing.place
            for body in bodies
            if body.footing and body.footing.world == _MAP
        }
        yield "places:  # `plexa places add NAME` adds the place where the robot stands"
        for name, place in (starts or {"origin": {"x": 0, "y": 0}}).items():
            yield f"  {name}: {flow(place)}"
    elif len(worlds) == 1 and worlds != {_MAP}:
        yield f"global_frame: {flow(worlds.pop())}"


def _text(head: list[str], bodies: list[BodyDraft]) -> str:
    """Comments count towards the size limit of a file too, and the user needs room to add to it."""
    most = MAX_TOOLS
    while True:
        lines = [*head, *(f"  {line}" for body in bodies for line in body.lines(most))]
        text = "\n".join(lines) + "\n"
        if len(text.encode()) < MAX_BYTES * 0.8 or most == 1:
            return text
        most //= 2
