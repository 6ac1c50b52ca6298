"""A YAML file as plain data that remembers its lines."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import ScalarEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from plexa_ros.core.errors import ConfigError
from plexa_ros.core.text import printable
from plexa_ros.spacefile.value_types import Location

MAX_BYTES = 256 * 1024
MAX_VALUES = 100_000  # with each alias written out
MAX_CHARS = 4 * MAX_BYTES  # likewise
MAX_DEPTH = 32
MAX_DIGITS = 1000

_TAG = "tag:yaml.org,2002:"
_PADDED = re.compile(r"[+-]?0\d+")  # 007 is a name or seven, and never octal
_PLAIN_TAGS = {f"{_TAG}{kind}" for kind in ("str", "int", "float", "bool", "seq", "map")}
_ANCHOR = re.compile(r"[\w-]+")
_HINTS = {
    "'\\t'": "indent with spaces, not tabs",
    "'`'": "remove the ``` lines, which were copied from Markdown",
    "alias": "put a value that starts with * in quotes",
    "mapping values are not allowed": "check the indentation, and quote text that has a colon",
}


def file_content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path}: is larger than the limit of {MAX_BYTES // 1024} KiB")
    return content


class _WatchfulComposer(Composer):
    """YAML takes a leading ! or & as a mark of its own, and drops it from the value."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        tag, cause = getattr(event, "tag", None), ""
        if tag is not None and str(tag) not in _PLAIN_TAGS:
            cause = (
                "YAML reads a leading ! as a tag, which is not supported: write `not` for a "
                "negation, and put text that starts with ! in quotes"
            )
        elif isinstance(event, ScalarEvent) and not _ANCHOR.fullmatch(event.anchor or "none"):
            cause = "YAML reads a leading & as an anchor: write `and`, or put the text in quotes"
        if cause:
            raise MarkedYAMLError(problem=cause, problem_mark=event.start_mark)
        return super().compose_node(parent, index)


class Document:
    """YAML 1.2, so `on` and `no` are text. Every key is text, and none may repeat."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path = path
        self._yaml = YAML(typ="safe", pure=True)
        self._yaml.Composer = _WatchfulComposer
        self._lines: dict[Location, int] = {}
        self.spellings: dict[Location, str] = {}  # of numbers, booleans and nulls
        self._values = self._chars = 0
        self.content = file_content(path) if content is None else content
        root = self._compose()
        self.data = None if root is None else self._plain(root, ())

    def where(self, location: Sequence[str | int]) -> str:
        """`file:line: key`, with the line of the nearest key that the file has."""
        known = tuple(location)
        while known and known not in self._lines:
            known = known[:-1]
        line = f":{self._lines[known]}" if known else ""
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
        return f"{self.path}{line}" + (f": {printable(key.lstrip('.'), 200)}" if key else "")

    def _refuse(self, location: Location, cause: str) -> NoReturn:
        raise ConfigError(f"{self.where(location)}: {printable(cause)}")

    def _compose(self) -> Node | None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                roots = [root for root in self._yaml.compose_all(self.content) if root.value != ""]
        except MarkedYAMLError as error:
            raise ConfigError(self._syntax_error(error)) from None
        except RecursionError:
            self._refuse((), f"is nested deeper than the limit of {MAX_DEPTH}")
        except (YAMLError, ValueError, OverflowError, AssertionError) as error:
            self._refuse((), f"is not YAML text in UTF-8: {' '.join(str(error).split())}")
        if len(roots) > 1:
            raise ConfigError(
                f"{self.path}:{_line(roots[1])}: a second document starts here; remove the --- line"
            )
        return roots[0] if roots else None

    def _syntax_error(self, error: MarkedYAMLError) -> str:
        """Quotes no line of the file, which may hold a secret."""
        problem = str(error.problem)
        line = (error.problem_mark or error.context_mark).line + 1
        if error.context and error.context_mark and error.context_mark.line + 1 != line:
            problem += f" ({error.context} from line {error.context_mark.line + 1})"
        hints = [hint for sign, hint in _HINTS.items() if sign in f"{error.context} {problem}"]
        if "\N{NO-BREAK SPACE}" in (getattr(error.problem_mark, "buffer", None) or ""):
            hints.append("the file has no-break spaces, which must be replaced with plain spaces")
        return f"{self.path}:{line}: not valid YAML: {printable('; '.join([problem, *hints]))}"

    def _plain(self, node: Node, location: Location) -> Any:
        self._spend(node, location)
        self._lines.setdefault(location, _line(node))
        if isinstance(node, SequenceNode):
            return [self._plain(item, (*location, i)) for i, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            mapping = {}
            for name, (key, value) in self._entries(node, location, 0).items():
                self._lines[(*location, name)] = _line(key)
                mapping[name] = self._plain(value, (*location, name))
            return mapping
        return self._scalar(node, location)

    def _spend(self, node: Node, location: Location) -> None:
        self._values += 1
        self._chars += len(node.value)
        if self._values > MAX_VALUES or self._chars > MAX_CHARS:
            limits = f"{MAX_VALUES} values or {MAX_CHARS} characters"
            self._refuse(location[:1], f"with its aliases written out, it has more than {limits}")
        if len(location) > MAX_DEPTH:
            self._refuse(location[:1], f"is nested deeper than the limit of {MAX_DEPTH}")

    def _text(self, node: Node, location: Location) -> str:
        """JSON writers spell an emoji as two escapes, which the YAML parser leaves apart."""
        try:
            return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            self._refuse(location, "has a \\u escape that is only half of a character")

    def _entries(self, node: Node, location: Location, merges: int) -> dict[str, tuple[Node, Node]]:
        if not isinstance(node, MappingNode) or merges > MAX_DEPTH:
            self._refuse(
                location, "<< needs a mapping or a list of mappings, and cannot merge itself"
            )
        own: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            self._spend(key, location)
            if not isinstance(key, ScalarNode):
                self._refuse(location, "a key must be plain text")
            name = self._text(key, location)
            if name in own:
                self._lines[(*location, name)] = _line(key)
                first = _line(own[name][0])
                self._refuse((*location, name), f"the key is repeated: see line {first}")
            own[name] = key, value
        if "<<" not in own:
            return own
        source = own.pop("<<")[1]
        merged: dict[str, tuple[Node, Node]] = {}
        for other in source.value if isinstance(source, SequenceNode) else [source]:
            self._spend(other, location)
            merged = self._entries(other, location, merges + 1) | merged
        return merged | own

    def _scalar(self, node: Node, location: Location) -> Any:
        kind, text = str(node.tag).removeprefix(_TAG), self._text(node, location)
        if kind == "null":
            self.spellings[location] = text
            return None
        if kind == "bool" and text.lower() not in ("true", "false"):
            return text
        if kind not in ("bool", "int", "float") or _PADDED.fullmatch(text):
            return text
        if len(text) > MAX_DIGITS:
            self._refuse(location, f"is a number longer than the limit of {MAX_DIGITS} digits")
        self.spellings[location] = text
        try:
            return self._yaml.constructor.construct_object(node)
        except (ValueError, IndexError):
            return text


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1
