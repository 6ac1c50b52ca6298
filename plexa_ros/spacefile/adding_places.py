"""Adds a place to a space file by inserting text, so that every other byte stays as it is."""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node

from plexa_ros.core.errors import ConfigError, StorageError
from plexa_ros.spacefile.space_file import load_space_file
from plexa_ros.spacefile.yaml_document import Document

_KEEPING_BLOCK = re.compile(r"([&!]\S+\s+)*[|>]\d?\+")


def entry_text(name: str, values: Mapping[str, Any]) -> str:
    def written(value: Any) -> str:
        is_word = isinstance(value, str) and value.isidentifier()
        is_plain = is_word and value.lower() not in ("true", "false", "null")
        return value if is_plain else json.dumps(value, ensure_ascii=False)

    fields = ", ".join(f"{key}: {written(value)}" for key, value in values.items())
    return f"{written(name)}: {{{fields}}}"


def add_place(path: Path, name: str, values: Mapping[str, Any]) -> None:
    """The file changes whole or not at all. Raises ConfigError or StorageError."""
    target = path.resolve()  # a link stays a link
    try:
        with ExitStack() as stack:
            folder = os.open(target.parent, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)  # or one of two at the same time would be lost
            _replace(target, _with_place(path, name, values))
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error.strerror}") from None


def _with_place(path: Path, name: str, values: Mapping[str, Any]) -> bytes:
    before = Document(path)
    if name in load_space_file(path, content=before.content).places:
        raise ConfigError(f"{before.where(('places', name))}: this place exists already")
    with suppress(UnicodeDecodeError, ConfigError):
        content = _inserted(before.content.decode(), name, values).encode()
        after = Document(path, content).data or {}
        is_added = (after.get("places") or {}).get(name) == values
        if is_added and _rest(after, name, values) == _rest(before.data, name, values):
            return _loadable(path, content)
    raise ConfigError(f"{path} has a layout or an encoding in which no place can be added safely")


def _loadable(path: Path, content: bytes) -> bytes:
    try:
        load_space_file(path, content=content)
    except ConfigError as error:
        raise StorageError(f"with this place, the file would not load: {error}") from None
    return content


def _rest(data: Any, name: str, values: Mapping[str, Any]) -> Any:
    """Without the place, which an alias may have copied to other keys."""
    if isinstance(data, list):
        return [_rest(each, name, values) for each in data]
    if not isinstance(data, dict):
        return data
    kept = {k: _rest(v, name, values) for k, v in data.items() if (k, v) != (name, values)}
    return {key: value for key, value in kept.items() if value or key != "places"}


def _inserted(text: str, name: str, values: Mapping[str, Any]) -> str:
    root = next(node for node in YAML(typ="safe", pure=True).compose_all(text) if node.value)
    key, places = next(((k, v) for k, v in root.value if k.value == "places"), (None, None))
    as_json = json.dumps({name: values})[1:-1]
    entry = as_json if root.flow_style else entry_text(name, values)
    if isinstance(places, MappingNode):
        if places.flow_style:
            return _in_braces(text, places, entry)
        return _on_next_line(text, _end(places), [" " * _column(places) + entry])
    if places is not None and (places.value or root.flow_style):  # `places: null`
        return f"{text[: places.start_mark.index]}{{{entry}}}{text[places.end_mark.index :]}"
    if root.flow_style:
        return _in_braces(text, root, f'"places": {{{entry}}}')
    margin = " " * _column(root)
    if key is not None:
        return _on_next_line(text, key.end_mark.index, [f"{margin}  {entry}"])
    gap = [] if _keeps_blank_lines(text, root) else [""]
    lines = [*gap, f"{margin}places:", f"{margin}  {entry}"]
    return _on_next_line(text, root.end_mark.index - 1, lines)


def _keeps_blank_lines(text: str, node: Node) -> bool:
    """Whether it ends in a `|+` or `>+` block, of whose text a blank line would become a part."""
    while node.value and isinstance(node, CollectionNode):
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return bool(_KEEPING_BLOCK.match(text, node.start_mark.index))


def _column(mapping: MappingNode) -> int:
    return int(mapping.value[0][0].start_mark.column)


def _end(node: Node) -> int:
    """A block's own end lies past the comments that follow it, which belong to the next key."""
    if not isinstance(node, MappingNode) or node.flow_style:
        return int(node.end_mark.index)
    return max(max(key.end_mark.index, _end(value)) for key, value in node.value)


def _in_braces(text: str, mapping: MappingNode, entry: str) -> str:
    if not mapping.value:
        return f"{text[: mapping.end_mark.index - 1]}{entry}{text[mapping.end_mark.index - 1 :]}"
    end = _end(mapping.value[-1][1])
    return f"{text[:end]}, {entry}{text[end:]}"


def _on_next_line(text: str, index: int, lines: list[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    added = "".join(line + newline for line in lines)
    end = text.find("\n", index) + 1
    return text[:end] + added + text[end:] if end else text + newline + added


def _replace(target: Path, content: bytes) -> None:
    with target.open("ab"):  # a file that may not be written is not replaced either
        owner = target.stat()
    with NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.", delete=False) as file:
        try:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            shutil.copymode(target, file.name)
            with suppress(PermissionError):
                os.chown(file.name, owner.st_uid, owner.st_gid)
            os.replace(file.name, target)
        finally:
            Path(file.name).unlink(missing_ok=True)
