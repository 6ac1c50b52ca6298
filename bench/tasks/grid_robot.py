"""BabyAI's agent as a body. A tool is played as the level's own moves, which it judges."""

import io
from collections import deque
from contextlib import redirect_stdout

import gymnasium
from minigrid.core.actions import Actions
from minigrid.core.constants import DIR_TO_VEC

from plexa_ros import Body, BodyTool, ToolError

SIDES = [tuple(map(int, vector)) for vector in DIR_TO_VEC]
TEXT = {"type": "string", "required": True}


def beside(cell):
    return [(cell[0] + x, cell[1] + y) for x, y in SIDES]


def is_seen(name):
    return f"{name} in state.self.objects or {name} in state.self.doors"


class GridRobot(Body):
    """A robot with one hand, in rooms with doors. It sees all that is not behind a shut door."""

    name = "robot"

    def __init__(self, level, seed):
        self.env = gymnasium.make(f"BabyAI-{level}").unwrapped
        with redirect_stdout(io.StringIO()):  # it prints each layout that it rejects
            self.env.reset(seed=seed)
        self.verdict = None  # the level's first
        self._seen = {}
        self.set_tools(self.tools())
        self._observe()

    def tools(self):
        thing = {"object": TEXT}
        holding = "state.self.holding"
        return {
            "go_to": BodyTool(
                self._go_to,
                "Go to an object or a door.",
                thing,
                needs=[is_seen("args.object")],
                changes={},
            ),
            "pick_up": BodyTool(
                self._pick_up,
                "Go to an object and pick it up.",
                thing,
                needs=[f"{holding} == 'nothing'", "args.object in state.self.objects"],
                changes={holding: "args.object", "state.self.objects[args.object]": False},
            ),
            "open": BodyTool(
                self._open,
                "Go to a door and open it.",
                {"door": TEXT},
                needs=[
                    "args.door in state.self.doors",
                    "state.self.doors[args.door] != 'locked' or "
                    f"{holding} == state.self.key_for[args.door]",
                ],
                changes={"state.self.doors[args.door]": "'open'"},
                reveals=["state.self.objects", "state.self.doors", "state.self.key_for"],
            ),
            "put_next_to": BodyTool(
                self._put_next_to,
                "Carry the held object to a target, and put it down next to that.",
                thing | {"target": TEXT},
                needs=[f"{holding} == args.object", is_seen("args.target")],
                changes={holding: "'nothing'", "state.self.objects[args.object]": True},
            ),
            "drop": BodyTool(
                self._drop,
                "Put the held object down, out of the way.",
                needs=[f"{holding} != 'nothing'"],
                changes={holding: "'nothing'", f"state.self.objects[{holding}]": True},
            ),
        }

    def on_stop(self):
        """Every tool ends at once."""

    def _go_to(self, args):
        self._face([self._cell_of(args["object"])], args["object"])
        self._step(Actions.done)  # the level judges only after a move

    def _pick_up(self, args):
        name = args["object"]
        if self.env.carrying:
            raise ToolError(f"The robot already holds the {self._holding}.")
        cell = self._cell_of(name)
        if not self._seen[name].can_pickup():
            raise ToolError(f"The {name} cannot be picked up.")
        self._face([cell], name)
        self._step(Actions.pickup)

    def _open(self, args):
        name = args["door"]
        cell, door = self._cell_of(name), self._seen[name]
        if door.type != "door":
            raise ToolError(f"The {name} is not a door.")
        self._face([cell], name)
        if door.is_open:
            self._step(Actions.toggle)  # the level counts only the act of opening
        self._step(Actions.toggle)
        if not door.is_open:
            raise ToolError(f"The {name} is locked, and the robot does not hold a {_key(door)}.")

    def _put_next_to(self, args):
        if self._holding != args["object"]:
            raise ToolError(f"The robot does not hold the {args['object']}.")
        self._put_down(beside(self._cell_of(args["target"])), args["target"])

    def _drop(self, _):
        if not self.env.carrying:
            raise ToolError("The robot holds nothing.")
        self._put_down(self._in_sight(), "floor")

    def _put_down(self, cells, name):
        free = [cell for cell in cells if self.env.grid.get(*cell) is None]
        harmless = [cell for cell in free if not self._would_block(cell)]
        self._face(harmless or free, name)
        self._step(Actions.drop)

    def _would_block(self, cell):
        """Whether an object there would stand in a doorway, or cut the floor in two."""
        if any(getattr(self.env.grid.get(*side), "type", "") == "door" for side in beside(cell)):
            return True
        sides = [side for side in beside(cell) if self._is_floor(side)]
        around = _flood(sides[:1], lambda each: each != cell and self._is_floor(each))
        return not around.issuperset(sides)

    def _face(self, cells, name):
        way = self._way(cells)
        if way is None:
            blockers = [each for each in self._objects if self._way(cells, self._cell_of(each))]
            cause = f" by the {blockers[0]}" if blockers else ""
            raise ToolError(f"The way to the {name} is blocked{cause}.")
        for move in way:
            self._step(move)

    def _way(self, cells, cleared=None):
        """The fewest moves to stand in front of one of the cells, or None."""
        start = (self._position, self.env.agent_dir)
        ways, frontier = {start: ()}, deque([start])
        while frontier:
            cell, heading = pose = frontier.popleft()
            ahead = beside(cell)[heading]
            if ahead in cells:
                return ways[pose]
            is_free = ahead == cleared or self._is_floor(ahead)
            for move, after in (
                (Actions.forward, (ahead if is_free else cell, heading)),
                (Actions.left, (cell, (heading - 1) % 4)),
                (Actions.right, (cell, (heading + 1) % 4)),
            ):
                if after not in ways:
                    ways[after] = (*ways[pose], move)
                    frontier.append(after)
        return None

    def _step(self, move):
        _, reward, has_ended, is_late, _ = self.env.step(move)
        if self.verdict is None and (has_ended or is_late):
            self.verdict = bool(reward > 0)
        if move in (Actions.pickup, Actions.drop, Actions.toggle):
            self._observe()

    def _observe(self):
        for cell in sorted(self._in_sight()):
            thing = self.env.grid.get(*cell)
            if thing and thing.type != "wall" and thing not in self._seen.values():
                name = f"{thing.color} {thing.type}"
                twins = sum(each.startswith(name) for each in self._seen)
                self._seen[f"{name} {twins + 1}" if twins else name] = thing
        doors = {name: each for name, each in self._seen.items() if each.type == "door"}
        self.set_state(
            holding=self._holding,
            objects=self._objects,
            doors={name: _door_state(door) for name, door in doors.items()},
            key_for={name: _key(door) for name, door in doors.items() if door.is_locked},
        )

    def _in_sight(self):
        def is_clear(cell):
            thing = self.env.grid.get(*cell)
            return thing is None or thing.see_behind()

        return {side for cell in _flood([self._position], is_clear) for side in beside(cell)}

    def _cell_of(self, name):
        if name not in self._seen:
            raise ToolError(f"Nothing named {name} has been seen.")
        if name == self._holding:
            raise ToolError(f"The robot holds the {name}.")
        y, x = divmod(self.env.grid.grid.index(self._seen[name]), self.env.width)
        return x, y

    def _is_floor(self, cell):
        thing = self.env.grid.get(*cell)
        return thing is None or thing.can_overlap()

    @property
    def _position(self):
        return tuple(map(int, self.env.agent_pos))

    @property
    def _objects(self):
        lying = {name: each for name, each in self._seen.items() if each is not self.env.carrying}
        return [name for name, each in lying.items() if each.can_pickup()]

    @property
    def _holding(self):
        held = (name for name, thing in self._seen.items() if thing is self.env.carrying)
        return next(held, "nothing")


def _key(door):
    return f"{door.color} key"


def _door_state(door):
    return "open" if door.is_open else "locked" if door.is_locked else "closed"


def _flood(starts, is_passable):
    reached, frontier = set(starts), list(starts)
    while frontier:
        for side in beside(frontier.pop()):
            if side not in reached and is_passable(side):
                reached.add(side)
                frontier.append(side)
    return reached
