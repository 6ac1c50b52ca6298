"""Spoils good input a little at a time, which reaches deeper than random input does.

PLEXA_FUZZ=N makes N times as many mutants, from the seed N.
"""

import copy
import math
import os
import random
import re

SCALE = int(os.environ.get("PLEXA_FUZZ", "1"))
ODD = [
    *(None, True, False, 0, -1, 1, 2, 0.5, 1e-320, 1e308, -1e308, 10**30, 10**400, math.inf),
    *(math.nan, "", " ", ".", "*", "$", "$x", "$now", "1", "no", "a.b.c", "self", "unknown", "~"),
    *("\0", "\x1b[2J", "a\nb", "\ud800", "\uffff", "Küche", "x" * 300, "{", "'", "<<", "places"),
    *([], {}, [[]], [{}], [None], {"": None}, [0, 0], ["a"]),
]
_TOKENS = re.compile(r"\w+|\W")


def mutants(good, count):
    """Of plain data. Each has one to three changes."""
    rng = random.Random(SCALE)
    slots = list(_slots([good]))
    parts = [holder[key] for holder, key in slots]
    words = [key for _, key in slots if isinstance(key, str)]
    tokens = [t for part in parts if isinstance(part, str) for t in _TOKENS.findall(part)] + words
    for _ in range(count * SCALE):
        root = [copy.deepcopy(good)]
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            holder, key = rng.choice(list(_slots(root)))
            _change(holder, key, holder is root, rng, parts, words, tokens)
        yield root[0]


def damaged(good, count):
    """Of bytes. Headers are hit most, since they steer a parser."""
    rng = random.Random(SCALE)
    for _ in range(count * SCALE):
        data = bytearray(good)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(min(len(data), rng.choice([40, 200, len(good)])) + 1)
            new = rng.choice([rng.randbytes(1), b"", b"\0", b"\xff\xff", b"9", b"-", b"\n"])
            data[at : at + rng.choice([len(new), len(new), len(new), 0, 1, len(data)])] = new
        yield bytes(data)


def _slots(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _slots(holder[key])


def _change(holder, key, is_root, rng, parts, words, tokens):
    value, how = holder[key], rng.randrange(8)
    if how == 0 and not is_root:
        del holder[key]
    elif how == 1 and isinstance(holder, dict):
        holder[rng.choice([*words, *(each for each in ODD if isinstance(each, str))])] = holder.pop(
            key
        )
    elif how == 2 and isinstance(value, dict):
        value[rng.choice(words)] = copy.deepcopy(rng.choice(parts))
    elif how == 2 and isinstance(value, list):
        value += copy.deepcopy(value)
    elif how == 3:
        holder[key] = rng.choice([[value], {rng.choice(words): value}])
    elif how == 4:
        holder[key] = copy.deepcopy(
            rng.choice([p for p in parts if type(p) is type(value)] or parts)
        )
    elif how == 5 and isinstance(value, str) and value:
        pieces = _TOKENS.findall(value)
        pieces[rng.randrange(len(pieces))] = rng.choice(tokens)
        holder[key] = "".join(pieces)
    elif how == 5 and type(value) in (int, float):
        holder[key] = rng.choice([rng.randint(-5, 5), rng.uniform(-5, 5)])
    else:
        holder[key] = copy.deepcopy(rng.choice(ODD))
