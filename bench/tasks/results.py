"""The file of results: one JSON object for each run, so that a benchmark can resume."""

import json

from plexa_ros.core.errors import ConfigError

FORMAT = 1
KEY = ("model", "half", "task", "agent", "declared", "cold")


def key_of(row):
    return tuple(row[name] for name in KEY)


def load(path):
    """The newest row of each run. A line that was cut short is skipped, and so runs again."""
    rows = {}
    for number, line in enumerate(path.read_text().splitlines() if path.exists() else (), 1):
        try:
            row = json.loads(line)
        except ValueError:
            if line.startswith('{"format"'[: len(line)]):
                continue
            row = None
        if not isinstance(row, dict) or row.get("format") != FORMAT:
            raise ConfigError(f"{path}:{number} is not a result in format {FORMAT}")
        rows[key_of(row)] = row
    return rows


def append(path, row):
    is_cut = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a") as file:
        file.write("\n" * is_cut + json.dumps({"format": FORMAT, **row}) + "\n")
