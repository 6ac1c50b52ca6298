"""plexa check"""

import argparse
from pathlib import Path

from plexa_ros.cli.output import DONE, REFUSED, show
from plexa_ros.cli.scan import add_wait_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the space file")
    parser.add_argument(
        "--offline", action="store_true", help="check only the file, not the running robot"
    )
    add_wait_option(parser)
    parser.epilog = (
        "This command starts no body and calls no tool.\n\nexample:\n  plexa check robot.yaml"
    )


def run(args: argparse.Namespace) -> int:
    from plexa_ros.cli.survey.comparison import ask_running_bodies, compare_names
    from plexa_ros.cli.survey.inspection import Inspection
    from plexa_ros.cli.survey.reach import compare_reach, survey
    from plexa_ros.cli.survey.sensing import listen_to_sensors
    from plexa_ros.ros.discovery import discovery_warnings, isolation_hint
    from plexa_ros.spacefile import load_space_file

    inspection = Inspection(load_space_file(args.file))
    inspection.inspect_bodies()
    is_compared = False
    if not args.offline:
        with survey(args.namespace, args.wait) as seen:
            node, graph = seen.node, seen.graph
            if is_compared := not graph.is_empty:
                compare_names(inspection, graph)
                compare_reach(inspection, seen)
                listen_to_sensors(inspection, node, graph)
                ask_running_bodies(inspection, node, graph)
        if (hint := isolation_hint()) and (inspection.problems or not is_compared):
            inspection.notes.append(hint)
        inspection.notes += discovery_warnings(inspection.file.localhost_only)
    inspection.inspect_names()

    problems, notes = inspection.problems, inspection.notes
    count = f"{len(problems)} problem{'s' * (len(problems) != 1)}" if problems else "ok"
    scope = "compared with the live graph" if is_compared else "not compared with a live graph"
    show(
        args.json,
        {"ok": not problems, "problems": problems, "notes": notes, "compared": is_compared},
        [*problems, *(f"note: {note}" for note in notes), f"{args.file}: {count}; {scope}"],
    )
    return REFUSED if problems else DONE
