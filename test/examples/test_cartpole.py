"""The balancer's physics and reflex, in simulated time."""

import random

import pytest

from plexa_ros.examples.cartpole import Cartpole
from plexa_ros.examples.cartpole_physics import PUSH_N, REACH_M, Rig


def push(cartpole, direction, magnitude):
    parameters = {"direction": direction, "magnitude": magnitude}
    is_allowed = cartpole.keep_upright("apply_force", parameters) is None
    if is_allowed:
        cartpole.apply_force(**parameters)
    return is_allowed


def at_random(cartpole, chance):
    if (roll := chance.random()) < 0.1:
        push(cartpole, chance.choice(["left", "right"]), chance.random())
    elif roll < 0.13:
        cartpole.rig.target = chance.choice([-REACH_M, REACH_M])
    elif roll < 0.14:
        cartpole.hold()


def as_hard_as_allowed(choose):
    def brain(cartpole, chance):
        if chance.random() < 0.1:
            direction = "right" if choose(cartpole.rig) else "left"
            cartpole.rig.target = REACH_M * chance.choice([-1, 1, 1])
            any(push(cartpole, direction, magnitude) for magnitude in (1, 0.7, 0.4, 0.1, 0))

    return brain


BRAINS = {
    "idle": lambda *_: None,
    "random": at_random,
    "towards_the_end": as_hard_as_allowed(lambda rig: True),
    "against_the_lean": as_hard_as_allowed(lambda rig: rig.angle < 0),
    "in_resonance": as_hard_as_allowed(lambda rig: rig.spin < 0),
}


def stays_up(brain, seed, minutes):
    cartpole, chance, simulated_s = Cartpole(seed), random.Random(seed), 0
    while simulated_s < 60 * minutes and not cartpole.rig.has_fallen:
        gap = chance.choice([1 / 60] * 20 + [0, 0.09, 30])  # some ticks come late, or very late
        cartpole.advance(gap)
        simulated_s += min(gap, 0.1)
        brain(cartpole, chance)
    return not cartpole.rig.has_fallen


@pytest.mark.parametrize("brain", BRAINS)
def test_the_pole_stays_up_whatever_is_asked_and_however_ticks_stall(brain):
    assert stays_up(BRAINS[brain], seed=1, minutes=6)


def test_the_reflex_vetoes_pushes_that_do_topple_the_pole():
    assert push(Cartpole(), "right", 0.5)
    assert not push(Cartpole(), "right", 1)
    unguarded = Rig()
    for step in range(300):
        if step in (0, 20):
            unguarded.push(PUSH_N)
        unguarded.step()
    assert unguarded.has_fallen
