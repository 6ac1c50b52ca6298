"""From the `brain` section to a brain."""

import sys
from pathlib import Path
from pkgutil import resolve_name

from plexa_ros.brains.base import Brain
from plexa_ros.brains.settings import PROVIDERS, BrainSettings, Limits
from plexa_ros.core.errors import ConfigError


def build_brain(settings: BrainSettings, folder: Path | None = None) -> Brain:
    """Raises ConfigError for a missing key or class. A user's module may be in `folder`."""
    given = settings.given()
    if settings.fallback is not None:
        given["fallback"] = build_brain(settings.fallback, folder)
    if settings.provider in PROVIDERS:
        brain: Brain = resolve_name(PROVIDERS[settings.provider])(**given)
        return brain

    if folder is not None and str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a stray file shadows no library
    arguments = {key: given[key] for key in ("model", "base_url") if key in given}
    try:
        kind = resolve_name(settings.provider)
        if not (isinstance(kind, type) and issubclass(kind, Brain)):
            raise TypeError("it is not a subclass of plexa_ros.Brain")
        if kind.complete is Brain.complete and kind.answer is Brain.answer:
            raise TypeError("it needs a method complete(self, prompt)")
        brain = kind(**arguments, **settings.options)
    except Exception as error:
        raise ConfigError(
            f"the brain {settings.provider} cannot be created: {type(error).__name__}: {error}"
        ) from error
    limits = {key: given[key] for key in Limits.model_fields if key in given}
    brain.limits = brain.limits.model_copy(update=limits)
    brain.fallback = given.get("fallback", brain.fallback)
    if brain.model is Brain.model:
        brain.model = settings.model
    return brain
