from dataclasses import replace

from plexa_ros.core.situation import Picture
from test.memory.helpers import LEFT, at, hit, repeat

PICTURES = [Picture("eye.front", b"a frame", 8, 8)]


def test_what_was_learned_without_a_picture_is_not_reused_with_one(memory):
    assert repeat(memory, at(-0.5), LEFT, times=200)
    assert hit(memory, replace(at(-0.5), pictures=PICTURES)) is None


def test_what_was_decided_on_a_picture_is_never_reused(memory):
    assert repeat(memory, replace(at(-0.5), pictures=PICTURES), LEFT, times=200) == 0
    assert hit(memory, at(-0.5)) is None
