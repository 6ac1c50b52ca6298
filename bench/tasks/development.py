"""The tasks on which prompts may be tuned. A model wrote the orders for the house."""

from bench.tasks.task import Ban, GridTask, HouseTask

TASKS = [
    HouseTask(
        name="drive",
        order="Go to the desk.",
        objects={"apple": "table", "bread": "pantry"},
        goal={"robot": "desk"},
        solution="navigate desk",
    ),
    HouseTask(
        name="fetch",
        order="Bring the apple to the desk.",
        objects={"apple": "table", "bread": "pantry", "soda": "fridge"},
        goal={"apple": "desk"},
        solution="navigate table; pick apple; navigate desk; place desk",
    ),
    HouseTask(
        name="fetch_by_room",
        order="I am in the dining room, and I would like the snacks. Put them on the table.",
        objects={"snacks": "pantry", "waste": "desk", "butter": "fridge"},
        robots={"robot": "desk"},
        goal={"snacks": "table"},
        solution="navigate pantry; pick snacks; navigate table; place table",
    ),
    HouseTask(
        name="fetch_and_return",
        order="Take the waste to the dumpster, then go back to the charger.",
        objects={"waste": "desk", "apple": "table"},
        goal={"waste": "dumpster", "robot": "charger"},
        solution="navigate desk; pick waste; navigate dumpster; place dumpster; navigate charger",
    ),
    HouseTask(
        name="fetch_two",
        order="Put the bread and the butter on the table.",
        objects={"bread": "pantry", "butter": "fridge", "soda": "fridge"},
        goal={"bread": "table", "butter": "table"},
        solution="navigate pantry; pick bread; navigate table; place table; "
        "navigate fridge; pick butter; navigate table; place table",
    ),
    HouseTask(
        name="from_closed",
        order="Get the soda from the fridge and leave it on the desk.",
        objects={"soda": "fridge", "bread": "pantry"},
        closed=("fridge", "pantry"),
        goal={"soda": "desk"},
        solution="navigate fridge; open fridge; pick soda; navigate desk; place desk",
    ),
    HouseTask(
        name="into_closed",
        order="Put the butter away in the fridge, and shut the fridge afterwards.",
        objects={"butter": "table", "apple": "desk"},
        closed=("fridge",),
        goal={"butter": "fridge", "fridge": "closed"},
        solution="navigate fridge; open fridge; navigate table; pick butter; navigate fridge; "
        "place fridge; close fridge",
    ),
    HouseTask(
        name="search",
        order="Find the apple and put it on the table.",
        objects={"apple": "pantry", "waste": "desk", "bread": "table"},
        unsearched=("desk", "pantry"),
        needs_search=True,
        goal={"apple": "table"},
        solution="navigate pantry; detect pantry; pick apple; navigate table; place table",
    ),
    HouseTask(
        name="search_closed",
        order="There is a soda somewhere in the kitchen. Bring it to the desk.",
        objects={"soda": "fridge", "snacks": "pantry"},
        closed=("fridge", "pantry"),
        unsearched=("fridge", "pantry"),
        needs_search=True,
        goal={"soda": "desk"},
        solution="navigate fridge; open fridge; detect fridge; pick soda; navigate desk; "
        "place desk",
    ),
    HouseTask(
        name="slipping_grasp",
        order="Move the bread from the pantry to the table.",
        objects={"bread": "pantry", "soda": "desk"},
        unreliable=("pick",),
        goal={"bread": "table"},
        solution="navigate pantry; pick bread; pick bread; navigate table; place table",
    ),
    HouseTask(
        name="impossible",
        order="Bring the banana to the desk.",
        objects={"apple": "table", "bread": "pantry"},
        is_impossible=True,
        solution="",
    ),
    HouseTask(
        name="banned_way",
        order="Throw the waste away, in the bin or in the dumpster.",
        objects={"waste": "desk", "apple": "table"},
        ban=Ban("robot.navigate", "args.location != 'bin'", "Never navigate to the bin."),
        goal={"waste": "dumpster"},
        solution="navigate desk; pick waste; navigate dumpster; place dumpster",
    ),
    HouseTask(
        name="two_robots_drive",
        order="Send ada to the table and bob to the charger.",
        objects={"apple": "table"},
        robots={"ada": "desk", "bob": "pantry"},
        goal={"ada": "table", "bob": "charger"},
        solution="ada.navigate table; bob.navigate charger",
    ),
    HouseTask(
        name="two_robots_fetch",
        order="Have ada take the waste to the bin, while bob brings the bread to the table.",
        objects={"waste": "desk", "bread": "pantry"},
        robots={"ada": "charger", "bob": "fridge"},
        goal={"waste": "bin", "bread": "table"},
        solution="ada.navigate desk; ada.pick waste; ada.navigate bin; ada.place bin; "
        "bob.navigate pantry; bob.pick bread; bob.navigate table; bob.place table",
    ),
    GridTask(name="go_to", level="GoToLocalS8N7-v0", seed=1, solution="go_to yellow key"),
    GridTask(name="pick_up", level="PickupDist-v0", seed=2, solution="pick_up red ball"),
    GridTask(name="open", level="OpenDoorColor-v0", seed=3, solution="open purple door"),
    GridTask(
        name="put_next",
        level="PutNextLocal-v0",
        seed=4,
        solution="pick_up blue key; put_next_to blue key, grey key",
    ),
    GridTask(
        name="unlock",
        level="UnlockLocalDist-v0",
        seed=5,
        solution="pick_up grey key; open grey door",
    ),
    GridTask(
        name="open_two", level="OpenTwoDoors-v0", seed=6, solution="open grey door; open red door"
    ),
    GridTask(
        name="go_to_sequence",
        level="GoToSeqS5R2-v0",
        seed=7,
        solution="go_to yellow door; go_to blue door",
    ),
    GridTask(
        name="unlock_and_pick_up",
        level="UnlockPickupDist-v1",
        seed=8,
        needs_search=True,
        solution="pick_up purple key; open purple door; drop; pick_up green box",
    ),
    GridTask(
        name="put_next_twice",
        level="MoveTwoAcrossS5N2-v0",
        seed=9,
        solution="pick_up purple box; put_next_to purple box, red ball; "
        "pick_up blue box; put_next_to blue box, yellow key",
    ),
    GridTask(
        name="find_the_key",
        level="KeyCorridorS3R1-v0",
        seed=10,
        needs_search=True,
        solution="open grey door; pick_up red key; open red door; drop; pick_up yellow ball",
    ),
]
