"""The GoalBook against a model of an action server, over a link that loses and delays."""

import itertools
import os
import random

import pytest

from plexa_ros.bodies.declared.acting.goal_book import GoalBook

OURS, THEIRS = b"us", b"rviz"
SEEDS = int(os.environ.get("PLEXA_GOAL_SEQUENCES", 1000))


class Server:
    def __init__(self, name):
        self.name = name
        self.accepting = []
        self.goals = {}  # whether each is active
        self.asked_by = {}  # the processes that wait for each result

    @property
    def active(self):
        return {goal for goal, is_active in self.goals.items() if is_active}


class World:
    """Messages keep their order on each channel, as in DDS, and no order between channels."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.ids = (b"%d" % number for number in itertools.count())
        self.now = 0.0
        self.server = Server(next(self.ids))
        self.is_linked = True
        self.refuses = False
        self.channels = {}
        self.may_be_cancelled = set()  # of other clients' goals
        self.restart()

    def restart(self):
        self.book = GoalBook(OURS)
        self.followed = set()  # what this process has requested
        self.must_end = {goal for goal in self.unended() if goal.startswith(OURS)}
        self.is_emergency = self.has_had_emergency = False  # the first, until it is confirmed
        self.channels.clear()
        self.send_list()

    def unended(self):
        return {*self.server.active, *self.server.accepting}

    def post(self, channel, action, *arguments):
        if self.is_linked:
            self.channels.setdefault(channel, []).append((action, arguments))

    def deliver(self, channel):
        action, arguments = self.channels[channel].pop(0)
        action(*arguments)

    def send_list(self):
        self.post("status", self.book.listed, dict(self.server.goals))

    def tick(self):
        self.now += 0.25
        while self.channels.get("status"):  # the book allows a list 0.2 s
            self.deliver("status")
        self.book.servers_seen([self.server.name] if self.is_linked else [])
        for kind, goal in self.book.orders(self.now):
            channel = "get_result" if kind == "ask_result" else "cancel"
            number = self.book.emergency if kind == "cancel_all" else self.book.contact
            self.post(channel, getattr(self, f"serve_{kind}"), goal, number)

    def serve_probe(self, _, contact):
        self.post("cancel reply", lambda: self.book.probe_answered(contact, self.now))

    def serve_cancel(self, goal, _):
        if goal in self.server.active and not self.refuses:
            assert goal.startswith(OURS) or goal in self.may_be_cancelled, "it is another client's"
            self.finish(goal)

    def serve_cancel_all(self, _, emergency):
        assert self.has_had_emergency
        self.may_be_cancelled |= self.server.active
        for goal in [] if self.refuses else sorted(self.server.active):
            self.finish(goal)
        self.post("status", self.book.cancel_all_answered, emergency, [])

    def serve_ask_result(self, goal, _):
        if goal in self.server.active:
            self.server.asked_by[goal] = self.book
        else:
            self.post("result", self.book.ended, goal)

    def finish(self, goal):
        self.server.goals[goal] = False
        self.send_list()
        if self.server.asked_by.pop(goal, None) is self.book:
            self.post("result", self.book.ended, goal)

    def accept(self, reply_is_lost=False):
        if self.server.accepting:
            goal = self.server.accepting.pop(0)
            self.server.goals[goal] = True
            if not reply_is_lost:
                self.post("goal reply", self.book.accepted, goal)
            self.send_list()

    def request(self):
        if self.book.is_in_touch(self.now) and not self.book.unrest(self.now):
            self.book.requested(goal := OURS + next(self.ids))
            self.followed.add(goal)
            self.post("send_goal", self.server.accepting.append, goal)

    def foreign_goal(self):
        self.server.goals[goal := THEIRS + next(self.ids)] = True
        if self.is_emergency:
            self.may_be_cancelled.add(goal)
        self.send_list()

    def finish_any(self):
        if self.server.active:
            self.finish(self.random.choice(sorted(self.server.active)))

    def stop(self):
        self.book.cancel_own()
        self.must_end |= self.followed

    def emergency_stop(self):
        self.book.cancel_all()
        if not self.is_emergency:  # until it is confirmed, another is the same stop
            self.must_end |= self.followed | self.server.active
        self.is_emergency = self.has_had_emergency = True
        self.may_be_cancelled |= self.server.goals.keys()

    def drop_link(self):
        """For longer than DDS's lease, and than any server takes to accept."""
        self.is_linked = False
        self.channels.clear()
        while self.server.accepting:
            self.accept()
        self.tick()
        self.must_end |= self.followed

    def mend_link(self):
        self.is_linked = True
        self.send_list()

    def replace_server(self):
        self.server = Server(next(self.ids))
        self.channels.clear()
        self.tick()

    def change_mind(self):
        self.refuses = not self.refuses

    def deliver_any(self):
        if waiting := [name for name, queue in self.channels.items() if queue]:
            self.deliver(self.random.choice(waiting))

    def step(self):
        weights = {
            self.deliver_any: 40,
            self.tick: 20,
            self.request: 10,
            self.accept: 5,
            self.mend_link: 4,
            lambda: self.accept(reply_is_lost=True): 1,
            **dict.fromkeys((self.stop, self.finish_any, self.change_mind, self.foreign_goal), 2),
            **dict.fromkeys((self.emergency_stop, self.drop_link), 1),
            **dict.fromkeys((self.replace_server, self.restart), 1),
        }
        self.random.choices(list(weights), list(weights.values()))[0]()

    def check(self):
        book, running = self.book, self.unended()
        assert self.followed & running <= set(book.open_goals), "a goal was closed while it ran"
        if book.is_in_touch(self.now) and not book.unrest(self.now):
            # What an earlier process requested cannot be known before the server lists it.
            unlisted = {*self.server.accepting} | set(
                running if self.channels.get("status") else ()
            )
            assert not self.must_end & running - unlisted, "it is said to be at rest"
            self.is_emergency = False

    def settle(self):
        self.refuses = False
        self.mend_link()
        for _ in range(200):
            self.accept()
            self.tick()
            while any(self.channels.values()):
                self.deliver_any()


@pytest.mark.parametrize("first_seed", range(0, SEEDS, 100))
def test_no_running_goal_is_forgotten_and_every_unwanted_one_ends(first_seed):
    for seed in range(first_seed, first_seed + 100):
        world = World(seed)
        try:
            for _ in range(300):
                world.step()
                world.check()
            world.settle()
            assert not world.must_end & world.unended()
            assert set(world.book.open_goals) <= world.unended()
            world.stop()
            world.settle()
            assert world.book.unrest(world.now) == ""
        except AssertionError as error:
            raise AssertionError(f"seed {seed}: {error}") from error


def in_touch():
    book = GoalBook(OURS)
    book.servers_seen(["a"])
    book.probe_answered(book.contact, 0)
    return book


@pytest.mark.parametrize("servers", [["a"], []])
def test_time_alone_ends_no_goal(servers):
    book = in_touch()
    book.requested(OURS + b"1")
    book.cancel_own()
    book.servers_seen(servers)

    for now in (1, 200, 1e6):
        assert book.orders(now) == [("cancel", OURS + b"1")] * len(servers)
        assert book.unrest(now)


def test_a_release_holds_until_a_server_answers_again():
    book = in_touch()
    book.requested(OURS + b"1")
    book.servers_seen([])
    book.release()
    book.cancel_all()
    assert book.unrest(1) == ""

    book.servers_seen(["a"])
    assert ("cancel", OURS + b"1") in book.orders(2)
    book.probe_answered(book.contact, 2)
    assert book.unrest(2)
