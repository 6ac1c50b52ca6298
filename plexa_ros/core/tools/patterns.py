"""A schema's `pattern` and `format`, matched in linear time by pydantic's Rust engine."""

import math
import re
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

from plexa_ros.core.errors import ConfigError

MAX_PATTERN_CHARS = 256
MAX_REPEATS = 300

FORMATS = {
    "date-time": SchemaValidator(core_schema.datetime_schema()),
    "date": SchemaValidator(core_schema.date_schema()),
    "time": SchemaValidator(core_schema.time_schema()),
    "duration": SchemaValidator(core_schema.timedelta_schema()),
    "uuid": SchemaValidator(core_schema.uuid_schema()),
    "uri": SchemaValidator(core_schema.url_schema()),
}
# JSON Schema means these in ASCII. The engine's Unicode classes take tens of ms to compile.
_ASCII_CLASSES = {r"\w": "[[:word:]]", r"\W": "[[:^word:]]", r"\d": "[0-9]", r"\D": "[^0-9]"}
_ESCAPE = re.compile(r"\\.")
_COSTLY = re.compile(r"\\[pP]|\(\?[-a-zRU]")
_COUNTED = re.compile(r"(?:(?<=([)}*+?]))|)\{(?:\d*,)?(\d+),?\}")


@lru_cache(maxsize=1024)
def matcher(pattern: str) -> SchemaValidator:
    in_ascii = _ESCAPE.sub(lambda found: _ASCII_CLASSES.get(found[0], found[0]), pattern)
    return SchemaValidator(core_schema.str_schema(pattern=in_ascii, regex_engine="rust-regex"))


def checked_pattern(pattern: str) -> str:
    if len(pattern) > MAX_PATTERN_CHARS:
        raise ConfigError(f"a pattern is longer than the limit of {MAX_PATTERN_CHARS} characters")
    if _COSTLY.search(pattern):
        raise ConfigError(f"the pattern {pattern!r} cannot be enforced: it has a flag or \\p class")
    # The engine writes each {n} out, so nested ones multiply.
    counts = [(before, int(count)) for before, count in _COUNTED.findall("".join(pattern.split()))]
    nested = math.prod(max(count, 1) for before, count in counts if before)
    if nested * max(1, sum(count for before, count in counts if not before)) > MAX_REPEATS:
        raise ConfigError(f"the pattern {pattern!r} repeats more than the limit of {MAX_REPEATS}")
    try:
        matcher(pattern)
    except (SchemaError, UnicodeError) as error:
        cause = str(error).splitlines()[-1].strip()
        raise ConfigError(f"the pattern {pattern!r} cannot be enforced: {cause}") from None
    return pattern
