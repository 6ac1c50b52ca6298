"""One LLM brain drives many robot bodies over ROS 2, through a gate."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING

# When this folder is the source tree, the generated msg/, srv/ and action/ are installed elsewhere.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from plexa_ros.bodies.body import Body as Body
    from plexa_ros.bodies.cameras.look import camera as camera
    from plexa_ros.bodies.cameras.picture import look_result as look_result
    from plexa_ros.bodies.decorators import reflex as reflex
    from plexa_ros.bodies.decorators import tool as tool
    from plexa_ros.bodies.http.body import HttpBody as HttpBody
    from plexa_ros.bodies.outcomes import OutcomeUnknown as OutcomeUnknown
    from plexa_ros.bodies.outcomes import ToolError as ToolError
    from plexa_ros.bodies.outcomes import Veto as Veto
    from plexa_ros.bodies.toolbox import BodyTool as BodyTool
    from plexa_ros.brains.anthropic import AnthropicBrain as AnthropicBrain
    from plexa_ros.brains.base import Brain as Brain
    from plexa_ros.brains.base import Reply as Reply
    from plexa_ros.brains.bedrock import BedrockBrain as BedrockBrain
    from plexa_ros.brains.ollama import OllamaBrain as OllamaBrain
    from plexa_ros.brains.openai import OpenAIBrain as OpenAIBrain
    from plexa_ros.brains.rules import RulesBrain as RulesBrain
    from plexa_ros.core.errors import PlexaError as PlexaError
    from plexa_ros.core.events import Priority as Priority
    from plexa_ros.core.intents import Intent as Intent
    from plexa_ros.memory.memory import Memory as Memory
    from plexa_ros.space.python_space import Space as Space
    from plexa_ros.spacefile.masks import read_mask as read_mask

# Imported at first use: a node that needs only plexa_ros.msg pays for none of them.
_HOMES = {
    "AnthropicBrain": "brains.anthropic",
    "BedrockBrain": "brains.bedrock",
    "Body": "bodies.body",
    "BodyTool": "bodies.toolbox",
    "Brain": "brains.base",
    "HttpBody": "bodies.http.body",
    "Intent": "core.intents",
    "Memory": "memory.memory",
    "OllamaBrain": "brains.ollama",
    "OpenAIBrain": "brains.openai",
    "OutcomeUnknown": "bodies.outcomes",
    "PlexaError": "core.errors",
    "Priority": "core.events",
    "Reply": "brains.base",
    "RulesBrain": "brains.rules",
    "Space": "space.python_space",
    "ToolError": "bodies.outcomes",
    "Veto": "bodies.outcomes",
    "read_mask": "spacefile.masks",
    "camera": "bodies.cameras.look",
    "look_result": "bodies.cameras.picture",
    "reflex": "bodies.decorators",
    "tool": "bodies.decorators",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    except ImportError as error:
        from plexa_ros.system.dependencies import dependency_advice

        if advice := dependency_advice():
            raise ImportError(advice) from error
        raise
