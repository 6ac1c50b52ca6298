"""Where the running Space keeps its journal."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from plexa_ros.cli.remote import with_space
from plexa_ros.core.errors import ConfigError, NoAnswerError

if TYPE_CHECKING:
    from plexa_ros.client.space import SpaceClient


@with_space
async def running_journal(args: argparse.Namespace, space: "SpaceClient") -> Path:
    try:
        journal = (await space.stats())["journal"]
    except NoAnswerError as error:
        raise NoAnswerError(f"{error}. Without a Space, name a journal with --journal") from None
    if not journal:
        raise ConfigError("the Space keeps no journal: add `journal: {path: ...}` to its file")
    if not Path(journal["path"]).exists():
        raise ConfigError(
            f"the Space's journal, {journal['path']}, is not on this machine. "
            "Copy it here, and name it with --journal."
        )
    return Path(journal["path"])
