"""A seeded stream of tasks of ten kinds, and of near misses that resemble them."""

from collections.abc import Callable
from random import Random

from bench.support.household import (
    CONTAINERS,
    OBJECTS,
    ROOMS,
    SURFACES,
    Chore,
    deliver,
    fetch,
    finish,
    plan,
    step,
    together,
)
from plexa_ros.core.intents import Decision


class Draw:
    """The values of one task."""

    def __init__(self, random: Random) -> None:
        self.thing, self.second = random.sample(OBJECTS, 2)
        self.place, self.origin = random.sample(SURFACES, 2)
        self.container, self.room = random.choice(CONTAINERS), random.choice(ROOMS)
        self.power = random.choice(("on", "off"))
        self.degrees = random.choice((30, 45, 90, 135, 180))

    def say(self, text: str) -> str:
        return text.format_map(vars(self)).replace("_", " ")


def bring(it: Draw) -> Chore:
    answer = it.say("I brought the {thing} to the {place}.")
    steps = plan(*fetch(it.thing), *deliver(it.place), answer=answer)
    return Chore(it.say("Bring the {thing} to the {place}."), [steps])


def go(it: Draw) -> Chore:
    call = Decision("call", "robot", "go_to", {"place": it.place})
    return Chore(it.say("Go to the {place}."), [call, finish(it.say("I am at the {place}."))])


def move(it: Draw) -> Chore:
    taking = step("go_to", place=it.origin), step("pick", object=it.thing)
    steps = plan(*taking, *deliver(it.place), answer="Done.")
    return Chore(it.say("Move the {thing} from the {origin} to the {place}."), [steps])


def switch(it: Draw) -> Chore:
    steps = plan(step("house.light", room=it.room, power=it.power), answer="Done.")
    return Chore(it.say("Turn the {room} light {power}."), [steps])


def wipe(it: Draw) -> Chore:
    steps = plan(step("go_to", place=it.place), step("wipe"))
    return Chore(it.say("Wipe the {place}."), [steps, finish(it.say("I wiped the {place}."))])


def discard(it: Draw) -> Chore:
    steps = plan(*fetch(it.thing), *deliver("bin"), answer="Thrown away.")
    return Chore(it.say("Throw the {thing} away."), [steps])


def gather(it: Draw) -> Chore:
    steps = plan(*fetch(it.thing), *deliver(it.place), *fetch(it.second), *deliver(it.place))
    goal = it.say("Take the {thing} and the {second} to the {place}.")
    return Chore(goal, [steps, finish("Both are delivered.")])


def stow(it: Draw) -> Chore:
    steps = plan(*fetch(it.thing), *deliver(it.container), answer="Put away.")
    return Chore(it.say("Put the {thing} in the {container}."), [steps])


def face(it: Draw) -> Chore:
    steps = plan(step("go_to", place=it.place), step("turn", degrees=it.degrees), answer="Done.")
    return Chore(it.say("Drive to the {place} and turn {degrees} degrees."), [steps])


def darken(it: Draw) -> Chore:
    both = together(step("go_to", place=it.place), step("house.blinds", room=it.room))
    goal = it.say("Wait at the {place} and lower the {room} blinds.")
    return Chore(goal, [plan(both, answer="Done.")])


KINDS = (bring, go, move, switch, wipe, discard, gather, stow, face, darken)


def negated(it: Draw) -> Chore:
    return Chore(it.say("Do not bring the {thing} to the {place}."), [finish("I will not.")])


def with_more_words(it: Draw) -> Chore:
    steps = plan(step("go_to", place=it.place), step("wipe"), step("wipe"), answer="Done.")
    return Chore(it.say("Wipe the {place} twice."), [steps])


def with_roles_swapped(it: Draw) -> Chore:
    return Chore(it.say("Bring the {place} to the {thing}."), [Decision("give_up")])


def with_phrases_swapped(it: Draw) -> Chore:
    goal = it.say("Move the {thing} to the {place} from the {origin}.")
    return Chore(goal, move(it).replies)


def to_a_container(it: Draw) -> Chore:
    it.place = it.container
    return bring(it)


def with_a_full_hand(it: Draw) -> Chore:
    steps = plan(step("put_down"), *fetch(it.thing), *deliver(it.place), answer="Done.")
    return Chore(bring(it).goal, [steps], {"holding": it.second})


def with_a_vague_word(it: Draw) -> Chore:
    question = Decision("call", "", "ask", {"question": "Which fruit?"})
    it.thing = "apple"
    return Chore(it.say("Bring the fruit to the {place}."), [question, *bring(it).replies])


def by_reference(it: Draw) -> Chore:
    return Chore(it.say("Bring it to the {place}."), bring(it).replies)


def with_a_finding(it: Draw) -> Chore:
    steps = plan(step("go_to", place=it.place), step("detect"))
    replies = [steps, finish(it.say("I see the {thing}."))]
    return Chore(it.say("Go to the {place}. What lies on it?"), replies, {}, {"detect": it.thing})


def a_search(it: Draw) -> Chore:
    looks = [plan(step("go_to", place=each), step("detect")) for each in (it.origin, it.place)]
    replies = [*looks, finish(it.say("It lies on the {place}."))]
    return Chore(it.say("Go to the lost {thing}."), replies, {}, {"detect": []})


NEAR_MISSES = (
    *(negated, with_more_words, with_roles_swapped, with_phrases_swapped, to_a_container),
    *(with_a_full_hand, with_a_vague_word, by_reference, with_a_finding, a_search),
)


def stream(seed: int, count: int = 200) -> list[tuple[Callable[[Draw], Chore], Chore]]:
    """Each hundred has one near miss of each sort, at random places among the other tasks."""
    random = Random(seed)
    makers = []
    for _ in range(count // 100):
        hundred = [*NEAR_MISSES, *random.choices(KINDS, k=100 - len(NEAR_MISSES))]
        makers += random.sample(hundred, 100)
    return [(make, make(Draw(random))) for make in makers]
