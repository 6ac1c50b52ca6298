"""`@tool` and `@reflex`, which mark a body's methods."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from plexa_ros.core.errors import ConfigError

Method = TypeVar("Method", bound=Callable[..., Any])
_MARK = "_plexa_mark"
_DEFAULT = "_plexa_default"


@dataclass(frozen=True)
class ToolMark:
    name: str | None
    long: bool
    timeout_s: float | None
    concurrent: bool
    halts_itself: bool
    needs: Sequence[str] | None
    changes: Mapping[str, Any] | None
    reveals: Sequence[str] | None


@dataclass(frozen=True)
class ReflexMark:
    tools: tuple[str, ...]  # empty: all


@overload
def tool(method: Method, /) -> Method: ...
@overload
def tool(
    *,
    name: str | None = None,
    long: bool = False,
    timeout_s: float | None = None,
    concurrent: bool = False,
    halts_itself: bool = False,
    needs: Sequence[str] | None = None,
    changes: Mapping[str, Any] | None = None,
    reveals: Sequence[str] | None = None,
) -> Callable[[Method], Method]: ...
def tool(
    method: Any = None,
    /,
    *,
    name: str | None = None,
    long: bool = False,
    timeout_s: float | None = None,
    concurrent: bool = False,
    halts_itself: bool = False,
    needs: Sequence[str] | None = None,
    changes: Mapping[str, Any] | None = None,
    reveals: Sequence[str] | None = None,
) -> Any:
    """Offers a method to the brain. Its signature is the schema, its docstring the description.

    A `long` tool answers `running` at once, and is cancelled at an `await`. A `concurrent` tool
    may run beside other calls. `on_stop` follows a call that is broken off, unless the tool
    `halts_itself`. With `needs`, `changes` and `reveals`, a plan is checked before it runs.
    """
    mark = _marker(
        ToolMark(name, long, timeout_s, concurrent, halts_itself, needs, changes, reveals)
    )
    return mark if method is None else mark(method)


@overload
def reflex(method: Method, /) -> Method: ...
@overload
def reflex(*tools: str) -> Callable[[Method], Method]: ...
def reflex(*tools: Any) -> Any:
    """Runs `method(self, tool, parameters)` before each call of these tools, or of any.

    It returns None to allow the call, or the reason to veto it. Anything else vetoes too.
    """
    if len(tools) == 1 and callable(tools[0]):
        return _marker(ReflexMark(()))(tools[0])
    return _marker(ReflexMark(tools))


def marks_of(cls: type) -> dict[str, ToolMark | ReflexMark]:
    """By method name. An override keeps its parent's mark, so that it cannot drop a reflex."""
    return {
        name: mark
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if isinstance(mark := getattr(member, _MARK, None), (ToolMark, ReflexMark))
    }


def default_hook(method: Method) -> Method:
    setattr(method, _DEFAULT, True)
    return method


def overrides(body: object, hook: str) -> bool:
    return not hasattr(getattr(body, hook), _DEFAULT)


def _marker(mark: ToolMark | ReflexMark) -> Callable[[Method], Method]:
    def apply(method: Method) -> Method:
        if not callable(method):
            raise ConfigError(f"@tool takes its options by name, such as name={method!r}")
        setattr(method, _MARK, mark)
        return method

    return apply
