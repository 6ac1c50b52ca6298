"""Learned routines, through the real reactor on a fake clock."""

from dataclasses import replace

import pytest

from bench import routines as bench
from bench.support.household import (
    OBJECTS,
    SURFACES,
    Chore,
    Household,
    deliver,
    fetch,
    finish,
    plan,
    step,
)
from plexa_ros.core.intents import Decision
from plexa_ros.core.situation import Conversation, Picture
from plexa_ros.memory.memory import Memory

TAUGHT = [("apple", "desk"), ("cup", "shelf"), ("book", "sofa"), ("keys", "bed"), ("towel", "sink")]
ASK = Decision("call", "", "ask", {"question": "Which one?"})


def bring(thing, place, words="Bring the {} to the {}.", **more):
    steps = plan(*fetch(thing), *deliver(place), answer=f"The {thing} is on the {place}.")
    return Chore(words.format(thing, place), [steps], **more)


def visit(words, place, answer="Done.", **more):
    steps = plan(step("go_to", place=place), step("detect"))
    return Chore(words.format(place), [steps, finish(answer)], **more)


class Pupil(Household):
    """`audits` says whether the next task is audited, and `change` edits what memory is shown."""

    def __init__(self, path, brain="teacher", rules="", memory=(), **house):
        self.memory = Memory(path, **dict(memory))
        self.memory.open("house", brain, rules)
        self.audits, self.change = False, {}
        self.memory._random.random = lambda: 0 if self.audits else 1
        super().__init__(self, **house)

    def look_up(self, situation):
        return self.memory.look_up(replace(situation, **self.change))

    def task_ended(self, succeeded):
        self.memory.task_ended(succeeded)

    def learn(self, chores=None):
        """Every task goes to the teacher."""
        self.audits = True
        for chore in chores or [bring(*each) for each in TAUGHT]:
            assert self.do(chore).ending.succeeded
        self.audits = False
        return self

    def reuses(self, chore):
        return bool(self.do(chore).reused)


@pytest.fixture
def pupil(path):
    made = []

    def make(**options):
        if made:
            made[-1].memory.close()
        made.append(Pupil(path, **options))
        return made[-1]

    yield make
    made[-1].memory.close()


@pytest.mark.parametrize("house", [{}, {"declares": True, "drifts": True}])
def test_most_of_a_stream_needs_no_teacher_and_no_near_miss_gets_a_wrong_plan(house):
    runs = [bench.run(seed, **house)[0] for seed in (2000, 2001, 2002)]

    assert [(run["wrong"], run["near_misses"]) for run in runs] == [(0, 10)] * 3
    assert sum(run["unasked"] for run in runs) >= 80 * 3


def test_a_plan_is_reused_for_other_objects_and_places_with_its_answer(pupil):
    done = pupil().learn().do(bring("banana", "counter", "bring the  {} to the {}"))

    assert done.reused == (*fetch("banana"), *deliver("counter"))
    assert (done.questions, done.ending.summary) == (0, "The banana is on the counter.")


@pytest.mark.parametrize("checks", [1, 2, 5])
def test_reuse_waits_for_the_checks(pupil, checks):
    house = pupil(memory={"routine_checks": checks}, past_tasks=0)
    reused = [house.reuses(bring("apple", "desk", state={"at": "bed"})) for _ in range(8)]

    assert reused.index(True) == 1 + checks


def test_routines_can_be_switched_off(pupil):
    assert not pupil(memory={"learn_routines": False}).learn().reuses(bring("cup", "desk"))


@pytest.mark.parametrize(
    "words",
    [
        "Do not bring the {} to the {}.",
        "Don't bring the {} to the {}.",
        "Bring the {} to the {} slowly.",
        "Bring the {} to the {}?",
        "Bring the {} from the {}.",
        "Bring the {1} to the {0}.",
        "Bring the rotten {} to the {}.",
        "Bring the other to the {1}.",
        "Bring the {} to the fridge.",
        "Bring the {} to the 3.",
    ],
)
def test_other_words_are_a_miss(pupil, words):
    assert not pupil().learn().reuses(bring("banana", "counter", words))


@pytest.mark.parametrize(
    "state",
    [{"holding": "sponge"}, {"holding": None}, {"at": "banana"}, {"at": "lift"}, {"alarm": True}],
)
@pytest.mark.parametrize("declares", [False, True])
def test_another_starting_state_is_a_miss(pupil, state, declares):
    assert not pupil(declares=declares).learn().reuses(bring("banana", "counter", state=state))


def test_a_closed_door_matters_once_it_is_the_door_of_the_task(pupil):
    house = pupil(declares=True)
    house.state["doors"] = dict.fromkeys(SURFACES, "open") | {"counter": "closed"}
    house.learn()

    assert house.reuses(bring("banana", "table"))
    assert not house.reuses(bring("banana", "counter"))


@pytest.mark.parametrize(
    ("house", "words", "is_reused"),
    [
        ({}, "Bring the {} to the {}.", False),
        ({"memory": {"features": ["state.robot.holding"]}}, "Bring the {} to the {}.", True),
        ({"declares": True}, "Bring the {} to the {}.", True),
        ({"declares": True}, "Bring the {} to the {} if you have the power.", False),
        ({"declares": True}, "Bring the {} to the {} on a full battery.", False),
    ],
)
def test_a_new_number_is_a_miss_unless_something_says_that_it_does_not_matter(
    pupil, house, words, is_reused
):
    house = pupil(drifts=True, **house).learn([bring(*each, words) for each in TAUGHT])
    house.now += 4000

    assert house.reuses(bring("banana", "counter", words)) == is_reused


def test_a_number_that_a_step_needs_must_be_familiar(pupil):
    house = pupil(declares=True, drifts=True)
    house.tools["robot"]["go_to"]["needs"] = ["state.self.battery > 5"]
    house.announce()
    house.learn().now += 4000

    assert not house.reuses(bring("banana", "counter"))


def test_a_value_that_was_in_the_words_by_coincidence_does_not_follow_them(pupil):
    def turn(desk):
        steps = plan(step("turn", degrees=90), answer="Done.")
        return Chore(f"Face desk number {desk}.", [steps], {"at": "bin"})

    house = pupil().learn([turn(90)] * 4)
    assert house.reuses(turn(90))
    assert not any(house.do(turn(desk)).is_wrong for desk in (45, 10, 20, 90, 30, 45, 45, 90))


def test_a_number_is_reused_only_within_the_range_that_was_seen(pupil):
    def turn(degrees):
        return Chore(f"Turn {degrees} degrees.", [plan(step("turn", degrees=degrees), answer="")])

    house = pupil().learn([turn(degrees) for degrees in (10, 90, 45, 20)])

    assert house.do(turn(33.5)).reused == (step("turn", degrees=33.5),)
    assert not house.reuses(turn(900))
    assert not house.reuses(turn(-45))


def test_a_place_that_the_brain_chose_is_not_reused_for_a_new_object(pupil):
    house = pupil().learn([bring(thing, "shelf", "Tidy the {}.") for thing in OBJECTS[1:6]] * 2)

    assert house.reuses(bring("book", "shelf", "Tidy the {}."))
    assert not house.reuses(bring("apple", "fridge", "Tidy the {}."))


def test_free_text_fills_a_slot_only_once_the_brain_has_used_it_there(pupil):
    house = pupil()
    for tool in ("approach", "pick"):
        house.tools["robot"][tool]["parameters"] = {"object": {"type": "string"}}
    house.announce()
    house.learn()

    assert not house.reuses(bring("banana", "counter", "Bring the fruit to the {1}."))
    house.learn([bring("banana", "table", "Carry my {} to the {}."), bring("cup", "bed")])
    assert house.reuses(bring("banana", "desk"))


@pytest.mark.parametrize("words", ["Now do the same at the {}.", "Ahora igual en la {}."])
def test_a_task_that_refers_to_the_one_before_follows_that_one(pupil, words):
    def at(place, words, tool):
        return Chore(words.format(place), [plan(step("go_to", place=place), step(tool), answer="")])

    house = pupil()
    for first, second in zip(SURFACES[:4], SURFACES[4:], strict=True):
        house.learn([at(first, "Wipe the {}.", "wipe"), at(second, words, "wipe")])
    house.do(at("desk", "Scan the {}.", "detect"))

    assert not house.reuses(at("sofa", words, "detect"))


def test_an_object_that_came_from_the_conversation_is_not_reused(pupil):
    house = pupil()
    for words, place in zip(("Find", "Get", "Spot", "Grab"), SURFACES[1:], strict=False):
        named = Chore(f"{words} the apple.", [plan(step("detect"), answer="")])
        house.learn([named, bring("apple", "bed", "Bring it to the {1}.", state={"at": place})])
    house.do(Chore("Find the cup.", [plan(step("detect"), answer="")]))

    assert not house.reuses(bring("cup", "bed", "Bring it to the {1}.", state={"at": "table"}))


@pytest.mark.parametrize("ask_user", [True, False])
def test_a_task_with_a_question_to_the_user_is_not_learned(pupil, ask_user):
    chores = [bring(*each) for each in TAUGHT]
    house = pupil(ask_user=ask_user)
    house.learn([replace(each, replies=[ASK, *each.replies]) for each in chores])

    assert not house.reuses(chores[0])


@pytest.mark.parametrize(
    "change",
    [
        {"pictures": [Picture("robot.front", b"", 1, 1)]},
        {"conversation": Conversation(notes=["The banana is in the drawer."])},
    ],
)
def test_a_picture_or_a_new_note_is_a_miss(pupil, change):
    house = pupil(past_tasks=0).learn()
    house.change = change

    assert not house.reuses(bring("banana", "counter"))


def test_a_task_that_began_with_a_picture_is_not_started_again_by_a_routine(pupil):
    house = pupil(past_tasks=0).learn()
    house.change = {"pictures": [Picture("robot.front", b"", 1, 1)]}
    house.look_up = lambda seen: (Pupil.look_up(house, seen), house.change.clear())[0]

    assert not house.reuses(visit("Bring the banana to the {}.", "counter"))


def test_a_second_reply_is_saved_only_if_the_plan_ends_as_it_always_did(pupil):
    house = pupil().learn([visit("Patrol the {}.", place) for place in SURFACES[:5]])
    assert house.do(visit("Patrol the {}.", "bed")).questions == 0

    done = house.do(visit("Patrol the {}.", "sink", "A leak!", results={"detect": "water"}))
    assert (bool(done.reused), done.questions, done.ending.summary) == (True, 1, "A leak!")
    assert house.do(visit("Patrol the {}.", "bed")).questions == 1


@pytest.mark.parametrize(
    ("words", "answer"),
    [("Is the {} clean?", "It is clean."), ("Patrol the {}.", "It has 3 cups.")],
)
def test_only_the_brain_reports_a_finding(pupil, words, answer):
    house = pupil().learn([visit(words, place, answer) for place in SURFACES[:5]])
    done = house.do(visit(words, "bed", "It is dirty."))

    assert (bool(done.reused), done.ending.summary) == (True, "It is dirty.")


def test_a_search_goes_on_when_the_place_that_was_lucky_is_empty(pupil):
    def hunt(*places):
        looks = [plan(step("go_to", place=place), step("detect")) for place in places]
        results = {"detect": ["keys"] if len(places) == 1 else []}
        return Chore("Hunt my keys.", [*looks, finish(places[-1])], {"at": "bin"}, results)

    house = pupil().learn([hunt("desk")] * 5)

    assert house.do(hunt("desk", "sofa")).ending.summary == "sofa"
    assert not house.reuses(hunt("desk"))


@pytest.mark.parametrize("other", [{"brain": "another"}, {"rules": "another"}, {"declares": True}])
def test_a_restart_keeps_a_routine_but_not_for_another_brain_or_other_rules(pupil, other):
    pupil(past_tasks=0).learn()

    assert not pupil(past_tasks=0, **other).reuses(bring("banana", "counter"))
    assert pupil(past_tasks=0).reuses(bring("banana", "counter"))


def test_a_changed_tool_is_a_miss(pupil):
    house = pupil().learn()
    house.tools["robot"]["pick"]["description"] = "Only for light things."
    house.announce()

    assert not house.reuses(bring("banana", "counter"))


def tasks_until_reuse(house):
    tasks = (bring(*TAUGHT[number % 5]) for number in range(70))
    return next((number for number, task in enumerate(tasks) if house.reuses(task)), None)


def test_each_audit_that_differs_doubles_the_checks_until_reuse_ends(pupil):
    house, waits = pupil().learn(), []
    for _ in range(5):
        other = plan(step("wipe"), answer="")
        house.learn([replace(bring(*TAUGHT[1]), replies=[other], state={"at": "desk"})])
        waits.append(tasks_until_reuse(house))

    assert waits == [5, 9, 17, 33, None]
    assert house.memory.stats()["routines"]["audits_differed"] == 5


def test_a_failure_sends_the_task_back_to_the_brain(pupil):
    house = pupil().learn()
    done = house.do(bring("banana", "counter", failing="pick"))

    assert done.reused
    assert done.questions == 1
    assert tasks_until_reuse(house) >= 3


def test_a_reused_plan_that_a_rule_refuses_is_not_tried_again(pupil):
    house = pupil(safety=[{"tool": "robot.pick", "require": "args.object != 'banana'"}]).learn()
    done = house.do(bring("banana", "counter"))

    assert (bool(done.reused), done.questions, house.state["holding"]) == (True, 1, "")
    assert not house.reuses(bring("banana", "counter"))


def test_a_plan_that_the_brain_had_to_mend_is_learned_as_mended(pupil):
    chores = [bring(*each) for each in TAUGHT]
    broken = plan(step("fly"))
    house = pupil().learn([replace(each, replies=[broken, *each.replies]) for each in chores])

    assert house.reuses(bring("banana", "counter"))


@pytest.mark.parametrize("suffix", ["", ".2"])
def test_a_report_of_a_bad_outcome_counts_as_an_audit_that_differed(pupil, suffix):
    house = pupil().learn()
    done = house.do(bring(*TAUGHT[0]))

    assert house.reactor.distrust(done.reused_id + suffix)
    assert tasks_until_reuse(house) >= 5


@pytest.mark.parametrize("setup", [("teacher", "stricter"), ("another teacher", "")])
def test_after_a_reload_a_routine_waits_for_its_own_rules_and_brain(pupil, setup):
    taught = pupil().learn()

    taught.memory.reload(*setup)
    assert not taught.reuses(bring(*TAUGHT[0]))
    taught.memory.reload("teacher", "")
    assert taught.reuses(bring("banana", "counter"))


def test_a_task_that_spans_a_reload_teaches_nothing(pupil):
    taught = pupil()
    ended = taught.task_ended
    taught.task_ended = lambda succeeded: (taught.memory.reload("teacher", ""), ended(succeeded))

    assert taught.learn().memory.stats()["routines"]["learned"] == 0
