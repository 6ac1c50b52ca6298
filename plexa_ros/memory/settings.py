"""The `memory` section of a space file."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator, Field

from plexa_ros.core.conditions.condition import Condition
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.settings import Positive, Section, Settings
from plexa_ros.system.home import home_folder

_VALUE_NAME = re.compile(r"(state|events|running|last)(\.\w+)*")


def is_value_name(feature: str) -> bool:
    """Any other feature is a condition."""
    return _VALUE_NAME.fullmatch(feature) is not None


def _checked_feature(feature: str) -> str:
    feature = feature.strip().removesuffix(".*")
    if not is_value_name(feature) and Condition(feature).args:
        raise ConfigError(
            "a feature cannot use `args`, because memory is read before a tool is chosen"
        )
    return feature


def _checked_argument(name: str) -> str:
    if name.count(".") != 2:
        raise ConfigError(f"{name!r} is not the name of an argument; write body.tool.argument")
    return name


def described_rules(settings: Settings, python_rules: Iterable[str]) -> str:
    """All in the settings that bears on which plan is right."""
    site = settings.global_frame, settings.places, settings.zones
    return repr((settings.allowed_tools, settings.rules, site, sorted(python_rules)))


class MemorySettings(Section):
    path: Path | None = None  # None: a file named after the Space, in `home_folder()`
    max_error: float = Field(0.01, gt=0, le=0.5)
    audit_rate: float = Field(0.05, ge=0.01, le=1)
    features: tuple[Annotated[str, AfterValidator(_checked_feature)], ...] = ()  # empty: all
    argument_steps: dict[Annotated[str, AfterValidator(_checked_argument)], Positive] = {}
    max_mb: float = Field(32, ge=0.01, le=256)
    learn_routines: bool = True
    routine_checks: int = Field(2, ge=1, le=30)
    with_rules_brain: bool = True

    def file(self, space_name: str) -> Path:
        if self.path is not None:
            return self.path.expanduser()
        return home_folder() / f"{quote(space_name, safe='')}.db"
