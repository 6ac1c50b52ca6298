"""Reads a few fields straight from serialized messages, which rclpy is slow to decode whole.

The format is plain CDR: four bytes that give the byte order, and then the fields, each aligned to
its own size. Padding holds whatever was in memory. A cut-off message raises `struct.error`.
"""

from struct import Struct

_START = 4
_STAMP = 8
_COUNTS = Struct(">I"), Struct("<I")


def frame_of(raw: bytes) -> tuple[bytes, ...]:
    """Of a message that starts with a header."""
    start, end = _string(raw, _START + _STAMP)
    return (raw[start:end],)


def frame_and_names_of(raw: bytes) -> tuple[bytes, ...]:
    """Of a message that starts with a header and a list of strings, as a JointState does."""
    start, end = _string(raw, _START + _STAMP)
    strings = [raw[start:end]]
    count, end = _count(raw, end)
    for _ in range(count):
        start, end = _string(raw, end)
        strings.append(raw[start:end])
    return tuple(strings)


def frame_name(string: bytes) -> str:
    """TF ignores the leading slash that frames had in ROS 1."""
    return string.rstrip(b"\0").decode(errors="replace").removeprefix("/")


class TransformLayout:
    """Where the fields lie in every TFMessage that holds the same frames as `raw`."""

    def __init__(self, raw: bytes) -> None:
        self.frames: list[tuple[str, str]] = []  # parent and child
        count, end = _count(raw, _START)
        text, numbers = "2s2x4s", f"{end}x"
        for _ in range(count):
            text += f"{_STAMP}x"
            numbers += "Q"  # the stamp, which is only ever compared
            end = after_stamp = end + _STAMP
            names = []
            for _ in "parent", "child":
                start, stop = _string(raw, end)
                text += f"{start - 4 - end}x{stop - start + 4}s"
                names.append(frame_name(raw[start:stop]))
                end = stop
            padding = -(end - _START) % 8
            text += f"{padding + 7 * 8}x"
            numbers += f"{end - after_stamp + padding}x7d"
            end += padding + 7 * 8
            self.frames.append((names[0], names[1]))
        order = "><"[raw[1] & 1]
        # `text` gives all that is the same in each message; `numbers` the rest, 8 for each link.
        self.text, self.numbers = Struct(order + text), Struct(order + numbers)


def _count(raw: bytes, at: int) -> tuple[int, int]:
    at += -at % 4
    return _COUNTS[raw[1] & 1].unpack_from(raw, at)[0], at + 4


def _string(raw: bytes, at: int) -> tuple[int, int]:
    length, start = _count(raw, at)
    return start, start + length
