"""Whether one name may be a mistake for another."""

import re
from difflib import SequenceMatcher

_NEAR = 0.75  # two swapped letters in a word of four
_LONGEST = 100  # no name is longer, and comparing long texts is slow


def resembles(written: str, name: str) -> bool:
    """`bsae` and `mobile_base` resemble `base`. `arm1` and `arm2` are two things."""
    first, second = _words(written), _words(name)
    one, other = "".join(first), "".join(second)
    if not (one and other) or are_numbered_apart(one, other):
        return False
    return (
        set(first) <= set(second)
        or set(second) <= set(first)
        or _has_swap(one, other)
        or (len(one) == len(other) > 2 and sum(map(str.__ne__, one, other)) == 1)
        or SequenceMatcher(None, one, other).ratio() >= _NEAR
    )


def are_numbered_apart(one: str, other: str) -> bool:
    return one != other and _unnumbered(one) == _unnumbered(other)


def is_misspelling(written: str, text: str) -> bool:
    """Stricter, for values, since `locked` and `unlocked` may both be right."""
    one, other = "".join(_words(written)), "".join(_words(text))
    is_word = one.isalpha() and len(one) > 3
    return written != text and is_word and (one == other or _has_swap(one, other))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name[:_LONGEST].casefold())


def _unnumbered(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _has_swap(one: str, other: str) -> bool:
    return len(one) == len(other) and any(
        one[:at] + one[at + 1] + one[at] + one[at + 2 :] == other for at in range(len(one) - 1)
    )
