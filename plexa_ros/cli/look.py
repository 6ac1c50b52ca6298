"""plexa look"""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from plexa_ros.cli.output import DONE, INTERRUPTED, REFUSED, show
from plexa_ros.cli.picture_files import save_picture
from plexa_ros.cli.remote import Interruption, add_options, with_space
from plexa_ros.client.call_follower import CallFollower, CallOutcome
from plexa_ros.client.pictures import PictureFetcher
from plexa_ros.client.space import SpaceClient
from plexa_ros.core.cameras import look_parameters
from plexa_ros.core.errors import DataError
from plexa_ros.core.intents import Intent
from plexa_ros.core.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "camera",
        nargs="?",
        default="",
        metavar="BODY.CAMERA",
        help="the camera; leave out what is not needed to tell it from the others",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(),
        metavar="PATH",
        help="the JPEG file to write, or a folder for it (default: this folder)",
    )
    add_options(
        parser,
        "look",
        "look robot.front -o front.jpg",
        note="The gate checks this look as it checks the brain's. No model gets the picture.",
    )


@with_space
async def run(args: argparse.Namespace, space: SpaceClient) -> int:
    calls, pictures = CallFollower(space), PictureFetcher(space)
    camera, intent = _chosen(args.camera, await space.bodies())
    interruption = Interruption()
    outcome = await calls.run(intent, interruption, _tell_of_approval)
    jpeg = await pictures.jpeg(outcome.id) if outcome.status == "succeeded" else b""
    if not jpeg:
        words = " ".join(filter(None, (outcome.id, outcome.status, outcome.reason)))
        show(args.json, asdict(outcome), [f"{words}: {outcome.message or 'there is no picture'}"])
        return INTERRUPTED if interruption.is_set() else REFUSED
    path, about = save_picture(jpeg, args.output, camera, outcome.id), outcome.result
    line = f"{path}: {about['width']}x{about['height']}, from {camera}; {about.get('note', '')}"
    show(args.json, asdict(outcome) | {"file": str(path)}, [line.removesuffix("; ")])
    return DONE


def _tell_of_approval(step: CallOutcome) -> None:
    if step.status == "awaiting_approval":
        print(printable(f"{step.id} {step.status}: {step.message}"), file=sys.stderr)


def _chosen(asked: str, bodies: dict[str, Any]) -> tuple[str, Intent]:
    looks = {
        f"{body}.{camera}": Intent(
            "", "operator", body, name, look_parameters(camera, tool["parameters"])
        )
        for body, about in bodies.items()
        for name, tool in about["tools"].items()
        for camera in tool.get("cameras", ())
    }
    if not looks:
        raise DataError("no available body lists a camera, or `allowed_tools` leaves out its look")
    found = [name for name in looks if asked in ("", name, *name.split("."))]
    if len(found) != 1:
        problem = "name one camera" if found else f"there is no camera {asked[:80]!r}"
        raise DataError(f"{problem}; choose from {', '.join(found or looks)}")
    return found[0], looks[found[0]]
