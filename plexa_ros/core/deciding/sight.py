"""Which pictures the model sees, and the looks that an `always` camera needs before a question."""

import math
from dataclasses import dataclass, replace

from plexa_ros.core import jsontext
from plexa_ros.core.cameras import look_parameters, read_jpeg
from plexa_ros.core.effect_queue import EffectQueue
from plexa_ros.core.errors import DataError
from plexa_ros.core.gate.dispatcher import Dispatcher
from plexa_ros.core.intents import Intent, Result, Ruling
from plexa_ros.core.situation import Catalog, Picture, Situation
from plexa_ros.core.world import World

WAIT_FOR_CAMERAS_S = 3.0
MAX_PICTURES = 4  # in one prompt
KEPT_S = 30.0
FRESH_S = 1.0  # for an `always` camera, and for any picture while a call is running
_KEPT_FOR_CLIENTS = 32
_MAX_NOTE_CHARS = 200
_MOVED = "the robot has moved since the look"
_NOT_THE_BRAINS = ("operator", "mcp", "camera")


@dataclass(slots=True)
class _Look:
    intent: Intent
    camera: str  # body.camera
    is_awaited: bool  # by the next question
    was_held: bool = False  # for an operator's approval
    is_spoilt: bool = False  # by a move since it was sent
    picture: Picture | None = None


class Sight:
    """Any call but a look counts as a move, on any body, since one body may carry another."""

    def __init__(self, world: World, dispatcher: Dispatcher, effects: EffectQueue) -> None:
        self._world = world
        self._dispatcher = dispatcher
        self._effects = effects
        self._looks: dict[str, _Look] = {}  # under way, by intent
        self._pictures: dict[str, tuple[Picture, float]] = {}  # by camera, the newest last
        self._missing: dict[str, str] = {}  # why a camera has no picture
        self._catalog: Catalog | None = None
        self._always: dict[str, Intent] = {}  # by camera, for that catalog
        self._due_at: dict[str, float] = {}  # when each of those needs a new look
        self._failing: dict[str, str] = {}  # why, for each of those
        self._asked_at = -math.inf
        self._goal = ""
        self.recent: dict[str, Picture] = {}  # by call, whoever made it

    def is_waiting(self, now: float) -> bool:
        """Starts the looks that the next question needs. True while one is worth waiting for."""
        self._follow_changes()
        self._asked_at = now
        for camera, intent in self._always.items():
            if now >= self._due_at.get(camera, now) and camera not in self._under_way():
                self._pictures.pop(camera, None)
                intent = replace(intent, id=self._effects.new_intent_id())
                self._follow(self._dispatcher.submit(intent, now), camera, now)
        return any(look.is_awaited for look in self._looks.values())

    def added_to(self, situation: Situation, now: float) -> Situation:
        """With the pictures that are still true, and without the looks that are not the brain's."""
        self._follow_changes()
        if not (self._pictures or self._missing or self._failing or self._looks):
            return situation
        is_moving = any(call.intent.id not in self._looks for call in situation.running)
        pictures: dict[str, Picture] = {}
        missing = self._missing | self._under_way() | self._failing
        for camera, (picture, taken_at) in reversed(self._pictures.items()):
            if now - taken_at > (FRESH_S if is_moving else KEPT_S):
                missing[camera] = _MOVED if is_moving else "its picture is too old"
            elif len(pictures) == MAX_PICTURES:
                missing[camera] = f"a prompt holds at most {MAX_PICTURES} pictures"
            else:
                pictures[camera] = picture
        return replace(
            situation,
            running=tuple(call for call in situation.running if not self._is_unseen(call.intent)),
            pictures=tuple(pictures[camera] for camera in sorted(pictures)),
            missing_pictures={c: why for c, why in sorted(missing.items()) if c not in pictures},
        )

    def without_picture(
        self, call_id: str, status: str, result_json: str, message: str
    ) -> tuple[str, str, str]:
        """Takes the picture out of a body's report, so that it reaches no topic, log or text."""
        look = self._looks.get(call_id)
        if look is None:
            return status, result_json, message
        if status != "succeeded":
            return status, "", message
        try:
            result = jsontext.load_object(result_json, "its result")
            jpeg, width, height = read_jpeg(result.get("jpeg"))
        except DataError as error:
            return "failed", "", f"the camera gave no picture: {error}"
        note = str(result.get("note") or "")[:_MAX_NOTE_CHARS]
        look.picture = Picture(look.camera, jpeg, width, height, note, call_id)
        value = {"camera": look.camera, "width": width, "height": height}
        return status, jsontext.dump(value | ({"note": note} if note else {})), message

    def absorb(self, outcome: Ruling | Result, now: float) -> bool:
        """True for a look that is not the brain's. That changes nothing which it has to know."""
        intent = outcome.intent
        self._follow_changes()
        look = self._looks.get(intent.id)
        if camera := look.camera if look else self._camera_of(intent):
            self._follow(outcome, camera, now)
            return intent.source in _NOT_THE_BRAINS and not intent.plan_id
        step = outcome.status if isinstance(outcome, Result) else outcome.verdict
        is_call = intent.target_body in self._world.bodies  # a plan or a routine has its steps
        if step in ("wait", "finished", "gave_up") and not intent.tool:
            self._forget(self._asked_at)  # the brain has dealt with what it saw
        elif is_call and (step == "dispatched" or isinstance(outcome, Result)):
            self._moved()
        return intent.source == "camera"

    def _under_way(self) -> dict[str, str]:
        """What each `always` camera's look is waiting for."""
        return {
            look.camera: "the look awaits approval" if look.was_held else "the camera is slow"
            for look in self._looks.values()
            if look.intent.source == "camera"
        }

    def _is_unseen(self, intent: Intent) -> bool:
        return intent.source in _NOT_THE_BRAINS and bool(self._camera_of(intent))

    def _camera_of(self, intent: Intent) -> str:
        body = self._world.bodies.get(intent.target_body)
        tool = body.tools.get(intent.tool) if body else None
        if not (tool and tool.cameras):
            return ""
        named = str(intent.parameters.get("camera"))
        return (
            f"{intent.target_body}.{named if named in tool.cameras else next(iter(tool.cameras))}"
        )

    def _follow(self, outcome: Ruling | Result, camera: str, now: float) -> None:
        intent = outcome.intent
        is_always = intent.source == "camera"
        if isinstance(outcome, Ruling) and outcome.verdict in ("dispatched", "awaiting_approval"):
            is_awaited = is_always and camera not in self._failing
            look = self._looks.setdefault(intent.id, _Look(intent, camera, is_awaited))
            look.camera = self._camera_of(intent) or camera  # an approver may have edited it
            pending = self._dispatcher.approvals.get(intent.id)
            if is_always and pending and pending.finding.approver == "operator":
                look.is_awaited, look.was_held = False, True
            return
        ended = self._looks.pop(intent.id, None)
        if ended and ended.picture:
            self._keep(ended, ended.picture, now)
        elif is_always:
            why = outcome.message if isinstance(outcome, Result) else outcome.detail
            self._due_at[camera] = now + FRESH_S
            self._failing[camera] = why = why or "the look was not made"
            self._effects.fault("no_picture", camera, f"no picture from {camera}: {why}", now)
        elif ended and intent.source not in _NOT_THE_BRAINS:
            self._pictures.pop(camera, None)  # an older one must not pass for the answer

    def _keep(self, look: _Look, picture: Picture, now: float) -> None:
        whole = picture.call_id.partition(".")[0]  # a step's plan or routine
        self.recent[picture.call_id] = self.recent[whole] = picture
        while len(self.recent) > _KEPT_FOR_CLIENTS:
            del self.recent[next(iter(self.recent))]
        if look.intent.source in ("operator", "mcp"):
            return  # they have not asked to show it to a model
        camera = look.camera
        self._failing.pop(camera, None)
        self._pictures.pop(camera, None)
        if look.is_spoilt:
            self._missing[camera] = _MOVED
        else:
            self._pictures[camera] = picture, now
            self._due_at[camera] = now + (KEPT_S if look.was_held else FRESH_S)

    def _moved(self) -> None:
        for look in self._looks.values():
            look.is_spoilt |= look.intent.id not in self._dispatcher.approvals
        for camera in self._pictures:
            self._missing[camera] = _MOVED
            self._due_at.pop(camera, None)
        self._pictures.clear()

    def _forget(self, taken_by: float) -> None:
        self._missing.clear()
        for camera in [c for c, (_, at) in self._pictures.items() if at <= taken_by]:
            del self._pictures[camera]
            self._due_at.pop(camera, None)

    def _follow_changes(self) -> None:
        if self._dispatcher.goal != self._goal:
            self._goal = self._dispatcher.goal
            self._forget(math.inf)
        if self._world.catalog is not self._catalog:
            self._catalog = self._world.catalog  # it leaves out what `allowed_tools` forbids
            self._always = _always_looks(self._catalog)
            self._failing = {c: why for c, why in self._failing.items() if c in self._always}


def _always_looks(catalog: Catalog) -> dict[str, Intent]:
    return {
        f"{body}.{camera}": Intent("", "camera", body, name, look_parameters(camera, tool.schema))
        for body, offer in catalog.bodies.items()
        for name, tool in offer.tools.items()
        for camera, is_always in tool.cameras.items()
        if is_always
    }
