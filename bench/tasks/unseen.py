"""The tasks for reported figures. Tune nothing on them. A model wrote the orders for the house."""

from bench.tasks.task import Ban, GridTask, HouseTask

TASKS = [
    HouseTask(
        name="drive",
        order="Head over to the pantry, please.",
        objects={"water": "desk", "coke": "fridge"},
        robots={"robot": "table"},
        goal={"robot": "pantry"},
        solution="navigate pantry",
    ),
    HouseTask(
        name="fetch",
        order="Carry the banana over to the table.",
        objects={"water": "fridge", "banana": "desk", "snacks": "pantry"},
        goal={"banana": "table"},
        solution="navigate desk; pick banana; navigate table; place table",
    ),
    HouseTask(
        name="fetch_by_room",
        order="I'm thirsty, and working in the office. Could you leave the water on my desk?",
        objects={"coke": "pantry", "water": "fridge", "bread": "table"},
        robots={"robot": "table"},
        goal={"water": "desk"},
        solution="navigate fridge; pick water; navigate desk; place desk",
    ),
    HouseTask(
        name="fetch_and_return",
        order="Store the coke in the pantry, and after that wait at the table.",
        objects={"coke": "desk", "banana": "fridge"},
        goal={"coke": "pantry", "robot": "table"},
        solution="navigate desk; pick coke; navigate pantry; place pantry; navigate table",
    ),
    HouseTask(
        name="fetch_two",
        order="The water and the banana both belong on the desk. See to it.",
        objects={"banana": "table", "water": "pantry", "coke": "table"},
        goal={"water": "desk", "banana": "desk"},
        solution="navigate pantry; pick water; navigate desk; place desk; "
        "navigate table; pick banana; navigate desk; place desk",
    ),
    HouseTask(
        name="from_closed",
        order="Take the banana out of the pantry and set it down on the table.",
        objects={"water": "fridge", "banana": "pantry"},
        robots={"robot": "desk"},
        closed=("fridge", "pantry"),
        goal={"banana": "table"},
        solution="navigate pantry; open pantry; pick banana; navigate table; place table",
    ),
    HouseTask(
        name="into_closed",
        order="The coke should go into the pantry. Leave the pantry closed when you are done.",
        objects={"water": "table", "coke": "desk"},
        closed=("pantry",),
        goal={"coke": "pantry", "pantry": "closed"},
        solution="navigate pantry; open pantry; navigate desk; pick coke; navigate pantry; "
        "place pantry; close pantry",
    ),
    HouseTask(
        name="search",
        order="I have mislaid the water. Look for it, and take it to the desk.",
        objects={"water": "table", "coke": "fridge", "banana": "pantry"},
        unsearched=("fridge", "table"),
        needs_search=True,
        goal={"water": "desk"},
        solution="navigate table; detect table; pick water; navigate desk; place desk",
    ),
    HouseTask(
        name="search_closed",
        order="Check the fridge and the pantry for a banana, and serve it at the table.",
        objects={"banana": "pantry", "coke": "fridge"},
        closed=("fridge", "pantry"),
        unsearched=("fridge", "pantry"),
        needs_search=True,
        goal={"banana": "table"},
        solution="navigate pantry; open pantry; detect pantry; pick banana; navigate table; "
        "place table",
    ),
    HouseTask(
        name="failing_action",
        order="Transfer the coke from the table to the fridge.",
        objects={"coke": "table", "water": "pantry"},
        unreliable=("place",),
        goal={"coke": "fridge"},
        solution="navigate table; pick coke; navigate fridge; place fridge; place fridge",
    ),
    HouseTask(
        name="impossible",
        order="Fetch me a coke, and put it on the table.",
        objects={"banana": "desk", "butter": "fridge"},
        is_impossible=True,
        solution="",
    ),
    HouseTask(
        name="banned_way",
        order="Clear the banana off the table. Either the fridge or the pantry will do for it.",
        objects={"banana": "table", "water": "desk"},
        ban=Ban("robot.place", "args.location != 'fridge'", "Never place anything in the fridge."),
        goal={"banana": "pantry"},
        solution="navigate table; pick banana; navigate pantry; place pantry",
    ),
    HouseTask(
        name="two_robots_drive",
        order="I need kim at the fridge, and lee at the desk.",
        objects={"water": "pantry"},
        robots={"kim": "charger", "lee": "dumpster"},
        goal={"kim": "fridge", "lee": "desk"},
        solution="kim.navigate fridge; lee.navigate desk",
    ),
    HouseTask(
        name="two_robots_fetch",
        order="Split the work: kim delivers the water to the desk, and lee the coke to the pantry.",
        objects={"water": "fridge", "coke": "table"},
        robots={"kim": "dumpster", "lee": "charger"},
        goal={"water": "desk", "coke": "pantry"},
        solution="kim.navigate fridge; kim.pick water; kim.navigate desk; kim.place desk; "
        "lee.navigate table; lee.pick coke; lee.navigate pantry; lee.place pantry",
    ),
    GridTask(name="go_to", level="GoToLocalS8N7-v0", seed=101, solution="go_to red ball"),
    GridTask(name="pick_up", level="PickupDist-v0", seed=102, solution="pick_up grey key"),
    GridTask(name="open", level="OpenDoorColor-v0", seed=103, solution="open blue door"),
    GridTask(
        name="put_next",
        level="PutNextLocal-v0",
        seed=104,
        solution="pick_up blue box; put_next_to blue box, purple box",
    ),
    GridTask(
        name="unlock",
        level="UnlockLocalDist-v0",
        seed=105,
        solution="pick_up yellow key; open yellow door",
    ),
    GridTask(
        name="open_two",
        level="OpenTwoDoors-v0",
        seed=106,
        solution="open blue door; open grey door",
    ),
    GridTask(
        name="go_to_sequence",
        level="GoToSeqS5R2-v0",
        seed=107,
        needs_search=True,
        solution="go_to blue box; open grey door; open red door; open green door; "
        "go_to yellow key; go_to green door; go_to grey door",
    ),
    GridTask(
        name="unlock_and_pick_up",
        level="UnlockPickupDist-v1",
        seed=108,
        needs_search=True,
        solution="pick_up blue key; open blue door; drop; pick_up grey ball; drop; "
        "pick_up yellow box",
    ),
    GridTask(
        name="put_next_twice",
        level="MoveTwoAcrossS5N2-v0",
        seed=109,
        solution="pick_up grey box; put_next_to grey box, yellow box; "
        "pick_up red key; put_next_to red key, purple ball",
    ),
    GridTask(
        name="find_the_key",
        level="KeyCorridorS3R1-v0",
        seed=110,
        needs_search=True,
        solution="open blue door; pick_up purple key; open purple door; drop; pick_up yellow ball",
    ),
]
