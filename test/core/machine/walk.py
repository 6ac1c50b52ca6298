"""Seeded random sequences of a machine's rules, and the shortest form of one that fails.

Hypothesis took twice as long as the reactor, and most of its sequences were near copies.
"""

from random import Random

STEPS = 30


def rule(choices):
    """Marks a method as a step. It is called with one of the choices."""

    def mark(method):
        method.choices = choices
        return method

    return mark


def sequence(machine_class, seed):
    """Each sequence favours some rules and leaves others out, so that it goes deep in those."""
    random = Random(seed)
    start, *rules = (m for m in vars(machine_class).values() if hasattr(m, "choices"))
    weights = [random.choice([0.01, 0.01, 1, 1, 3]) for _ in rules]
    picked = [start, *random.choices(rules, weights, k=STEPS)]
    return [(method, random.choice(method.choices)) for method in picked]


def play(machine_class, steps):
    """What it raised, or None."""
    machine = machine_class()
    try:
        for method, choice in steps:
            method(machine, choice)
        machine.finish()
    except Exception as error:
        return error
    return None


def walk(machine_class, seed, sequences):
    for number in range(sequences):
        steps = sequence(machine_class, f"{seed} {number}")
        if error := play(machine_class, steps):
            for index in range(len(steps) - 1, 0, -1):
                fewer = steps[:index] + steps[index + 1 :]
                if still := play(machine_class, fewer):
                    steps, error = fewer, still
            lines = "".join(f"\n  {method.__name__}({choice!r})" for method, choice in steps)
            why = f"{type(error).__name__}: {error}".removeprefix("AssertionError: ")
            raise AssertionError(f"{why}\nSequence {number} of seed {seed}:{lines}") from error
