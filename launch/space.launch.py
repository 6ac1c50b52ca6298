"""A Space and the bodies of its file, as two processes, so the bodies stop if the Space dies."""

import os
import re
import signal
from functools import partial

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, ExecuteProcess, OpaqueFunction
from launch.conditions import evaluate_condition_expression
from launch.events import matches_action
from launch.events.process import SignalProcess
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from plexa_ros.core.urls import refuse_password
from plexa_ros.system.executable import BAD_INPUT

# Each takes the place of what the space file says. Empty means not given.
OVERRIDES = {
    "brain": "The brain's provider, such as rules or ollama.",
    "model": "The brain's model.",
    "base_url": "The address of the brain's server.",
    "dry_run": "If true, calls are decided and checked, but not sent to the bodies.",
    "goal": "The standing goal.",
    "brain_interval_ms": "The time between two decisions, in milliseconds.",
    "token_budget": "The largest number of tokens in a prompt.",
    "max_decision_age_s": "A reply that takes longer than this many seconds is not run.",
    "state_max_age_s": "A state field that is older than this many seconds is stale.",
    "tick_hz": "How many times a second the bodies in the file tick.",
    "localhost_only": "If true, only this machine is reached. If false, ROS's settings decide.",
}
FOR_THE_BODIES_TOO = ("config", "state_max_age_s", "tick_hz", "localhost_only")
# A robot may take 4 s to confirm its stop, so SIGTERM comes later than launch's usual 5 s.
OPTIONS = {"output": "both", "emulate_tty": True, "sigterm_timeout": "10"}
ARGUMENTS = [
    DeclareLaunchArgument("config", description="The space file."),
    DeclareLaunchArgument("namespace", default_value="", description="The ROS namespace."),
    DeclareLaunchArgument(
        "use_sim_time", default_value="false", description="If true, the time comes from /clock."
    ),
    DeclareLaunchArgument(
        "robot_node", default_value="", description="A Python module to run as a third node."
    ),
    *(
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in OVERRIDES.items()
    ),
]


def refuse_misspellings(given):
    """launch ignores a name that it does not know, so dry-run:=true would move the robot."""
    known = {argument.name.replace("_", ""): argument.name for argument in ARGUMENTS}
    for name in given:
        meant = known.get(re.sub("[-_]", "", name.lower()), name)
        if meant != name:
            raise RuntimeError(f"there is no argument '{name}'; did you mean '{meant}'?")


def localhost_environment():
    if os.environ.get("ROS_DISTRO") == "humble":
        return {"ROS_LOCALHOST_ONLY": "1"}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}


def is_on(context, name):
    return evaluate_condition_expression(context, [LaunchConfiguration(name)])


def robot_processes(context):
    given = context.launch_configurations
    if not (module := given["robot_node"]):
        return []
    is_open = given["localhost_only"] and not is_on(context, "localhost_only")
    # It must hear the bodies' last stop, so it gets no Ctrl-C, and a SIGTERM after they have ended.
    command = ["env", "--block-signal=INT", "python3", "-m", module]
    command += ["--ros-args", "-r", f"__ns:=/{given['namespace'].strip('/')}"]
    environment = {} if is_open else localhost_environment()
    return [ExecuteProcess(cmd=command, name="robot", additional_env=environment, **OPTIONS)]


def processes(context):
    given = dict(context.launch_configurations)
    refuse_misspellings(given)
    refuse_password(given["base_url"])  # before launch writes it to a temporary file
    sim_time = {"use_sim_time": is_on(context, "use_sim_time")}
    robots = robot_processes(context)
    running, failed = set(), set()

    def node(executable, *names):
        running.add(executable)
        # As text, or launch would read each value as YAML.
        texts = {name: ParameterValue(given[name], value_type=str) for name in names if given[name]}
        return Node(
            package="plexa_ros",
            executable=executable,
            namespace=given["namespace"] or None,
            parameters=[texts | sim_time],
            on_exit=partial(on_exit, executable),
            **OPTIONS,
        )

    def on_exit(executable, event, context):
        running.remove(executable)
        if event.returncode not in (0, -signal.SIGINT):
            failed.add(executable)
            # `bodies` restarts the process that runs them, and here it was killed itself.
            if executable == "bodies" and event.returncode < 0 and not context.is_shutdown:
                return [node("bodies", *FOR_THE_BODIES_TOO)]
        ending = [] if running else [*map(terminate, robots)]
        if failed and (event.returncode == BAD_INPUT or not running):
            ending.append(OpaqueFunction(function=fail))
        return ending

    def fail(_):
        """Only an exception gives launch an exit code other than 0. It also ends the launch."""
        raise RuntimeError(f"{' and '.join(sorted(failed))} failed: see the lines above")

    return [*robots, node("bodies", *FOR_THE_BODIES_TOO), node("space", "config", *OVERRIDES)]


def terminate(process):
    matcher = matches_action(process)
    return EmitEvent(event=SignalProcess(signal_number=signal.SIGTERM, process_matcher=matcher))


def generate_launch_description():
    return LaunchDescription([*ARGUMENTS, OpaqueFunction(function=processes)])
