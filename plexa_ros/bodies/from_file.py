"""Builds the bodies that a space file lists."""

import inspect
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from plexa_ros.bodies.body import Body
from plexa_ros.bodies.declared.sensing.typed_shapes import typed_state_shapes
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.text import did_you_mean, printable
from plexa_ros.core.tools.validation import spelt_truth
from plexa_ros.spacefile import ClassBodySpec, MisplacedError, SpaceFile
from plexa_ros.spacefile.declared_body import DeclaredBodySpec
from plexa_ros.spacefile.state_shapes import check_own_conditions

if TYPE_CHECKING:
    from plexa_ros.bodies.declared.body import DeclaredBody


def build_body(file: SpaceFile, name: str) -> Body:
    """Raises ConfigError with the file, line and key."""
    spec = file.bodies[name]
    try:
        if isinstance(spec, ClassBodySpec):
            return _construct(file, name, spec)
        if isinstance(spec, DeclaredBodySpec):
            return declared_body(file, name, spec)
        from plexa_ros.bodies.http.body import HttpBody  # httpx is slow to import

        return HttpBody.from_spec(name, spec)
    except ConfigError as error:
        raise located(file, name, error) from None


def located(file: SpaceFile, name: str, error: ConfigError) -> ConfigError:
    where = file.where(("bodies", name, *getattr(error, "location", ())))
    return ConfigError(f"{where}: {printable(str(error))}")


def declared_body(file: SpaceFile, name: str, spec: DeclaredBodySpec) -> "DeclaredBody":
    from plexa_ros.bodies.declared.body import DeclaredBody  # NumPy and actions, likewise

    max_ages = {field: file.max_age_s(name, field) for field in spec.state}
    body = DeclaredBody(name, spec, max_ages, file.site)
    check_own_conditions(spec, typed_state_shapes(spec), file.site, name)
    return body


def body_class(file: SpaceFile, spec: ClassBodySpec) -> type[Body]:
    module_name, _, class_name = spec.class_path.partition(":")
    if str(file.folder) not in sys.path:
        sys.path.append(str(file.folder))  # last, so that a stray file shadows no library
    try:
        module = import_module(module_name)
    except Exception as error:
        cause = f"{module_name} cannot be imported: {type(error).__name__}: {error}"
        raise MisplacedError(("class",), cause) from None
    classes = {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Body)
    }
    if class_name not in classes:
        source = getattr(module, "__file__", None) or module_name
        cause = f"{source} has no Body class {class_name!r}{did_you_mean(class_name, classes)}"
        raise MisplacedError(("class",), cause)
    return classes[class_name]


def _with_booleans(kind: type[Body], arguments: dict[str, Any]) -> dict[str, Any]:
    """YAML gives `off` as text, which a constructor would take for true."""
    switches = {
        name
        for name, parameter in inspect.signature(kind.__init__).parameters.items()
        if isinstance(parameter.default, bool)
        or parameter.annotation in (bool, bool | None, "bool", "bool | None")
    }
    return {key: spelt_truth(v) if key in switches else v for key, v in arguments.items()}


def _construct(file: SpaceFile, name: str, spec: ClassBodySpec) -> Body:
    kind = body_class(file, spec)
    try:
        body = kind(**_with_booleans(kind, spec.arguments))
    except Exception as error:
        cause = f"{kind.__name__} cannot be made: {type(error).__name__}: {error}"
        raise MisplacedError(("arguments" if spec.arguments else "class",), cause) from None
    body.name = name
    return body
