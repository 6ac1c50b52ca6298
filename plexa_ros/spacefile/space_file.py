"""What a space file holds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    Field,
    PlainValidator,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from plexa_ros.brains.settings import BrainSettings, limits_for
from plexa_ros.core.conditions.shapes import Shape
from plexa_ros.core.deciding.notebook import NotesSettings
from plexa_ros.core.errors import ConfigError
from plexa_ros.core.places.site import Site
from plexa_ros.core.places.specs import place_values
from plexa_ros.core.settings import BodyName, Section, Settings
from plexa_ros.core.text import did_you_mean
from plexa_ros.core.urls import refuse_password
from plexa_ros.journal.settings import JournalSettings
from plexa_ros.memory.settings import MemorySettings
from plexa_ros.spacefile.declared_body import DeclaredBodySpec
from plexa_ros.spacefile.geography import with_bodies, with_masks_read, with_places_offered
from plexa_ros.spacefile.http_body import HttpBodySpec
from plexa_ros.spacefile.routines import RoutineName, RoutineSpec, compiled_routines
from plexa_ros.spacefile.safeguards import check_safeguards, declared_state
from plexa_ros.spacefile.validation import checked_document
from plexa_ros.spacefile.value_types import Location, MisplacedError, OrEmpty
from plexa_ros.spacefile.yaml_document import Document

BODIES_SETTINGS = ("tick_hz", "state_max_age_s", "localhost_only")  # their process needs these too
_BRAIN_OVERRIDES = {"brain": "provider", "model": "model", "base_url": "base_url"}


class ClassBodySpec(Section):
    class_path: str = Field(alias="class")
    arguments: Annotated[dict[str, Any], OrEmpty] = {}

    @field_validator("class_path")
    @classmethod
    def _names_a_class(cls, path: str) -> str:
        module, _, name = path.partition(":")
        if not all(part.isidentifier() for part in (*module.split("."), name)):
            raise ConfigError("write the class as module:Class, as in my_package.arm:Arm")
        return path


def _body_spec(given: Any) -> Section:
    if isinstance(given, Section):
        return given
    keys = given if isinstance(given, dict) else {}
    if "class" in keys:
        return ClassBodySpec.model_validate(given)
    return (HttpBodySpec if "http" in keys else DeclaredBodySpec).model_validate(given)


BodySpec = Annotated[ClassBodySpec | HttpBodySpec | DeclaredBodySpec, PlainValidator(_body_spec)]


class SpaceFile(Settings):
    localhost_only: bool = True  # any node that can reach a body can move it
    brain: BrainSettings
    memory: MemorySettings | None = None
    journal: JournalSettings | None = None
    notes: NotesSettings | None = None
    bodies: dict[BodyName, BodySpec] = {}
    routines: Annotated[dict[RoutineName, RoutineSpec], OrEmpty] = {}
    _document: Document = PrivateAttr()
    _overrides: Mapping[str, Any] = PrivateAttr()

    @property
    def listed_bodies(self) -> frozenset[str]:
        return frozenset(self.bodies)

    @property
    def state_shapes(self) -> Mapping[str, Mapping[str, Shape]]:
        return declared_state(self.bodies)

    @property
    def path(self) -> Path:
        return self._document.path.absolute()

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def overrides(self) -> Mapping[str, Any]:
        return self._overrides

    def written(self, name: str) -> Any:
        """What the text has at a top-level key, or under an override of that name."""
        key = "brain" if name in _BRAIN_OVERRIDES else name
        value = (self._document.data or {}).get(key)
        return value.get(name) if key != name and isinstance(value, dict) else value

    @property
    def content(self) -> bytes:
        """The text that was loaded."""
        return self._document.content

    def where(self, location: Sequence[str | int]) -> str:
        """`file:line: key`, for a fault that is found after loading."""
        return self._document.where(location)

    @model_validator(mode="before")
    @classmethod
    def _skips_emptied_sections(cls, given: Any) -> Any:
        """An empty `allowed_tools` is not skipped: it could mean all tools, or none."""
        if not isinstance(given, dict):
            return given
        optional: tuple[str, ...] = (
            "goal",
            "safety",
            "approval",
            "links",
            "bodies",
            "field_max_age_s",
        )
        optional += ("places", "zones")
        return {key: v for key, v in given.items() if v is not None or key not in optional}

    @field_validator("bodies", "routines", mode="before")
    @classmethod
    def _offers_the_places(cls, given: Any, info: ValidationInfo) -> Any:
        places, frame = info.data.get("places", {}), info.data.get("global_frame", "")
        return with_places_offered(given, str(info.field_name), place_values(places, frame))

    def _whole_site(self) -> Site:
        return with_bodies(super()._whole_site(), self.bodies)

    @model_validator(mode="after")
    def _events_watch_their_own_body(self) -> "SpaceFile":
        for name, spec in self.bodies.items():
            if isinstance(spec, DeclaredBodySpec):
                for location, condition in spec.conditions():
                    for body, _ in condition.state:
                        if body != name:
                            cause = f"a body sees only its own state: write state.{name}.FIELD"
                            raise MisplacedError(("bodies", name, *location), cause)
        return self

    @model_validator(mode="after")
    def _safeguards_can_work(self) -> "SpaceFile":
        check_safeguards(self.bodies, self.field_max_age_s, self.site)
        return self

    @model_validator(mode="after")
    def _routines_can_run(self) -> "SpaceFile":
        self._routines = compiled_routines(self.routines, self.bodies)
        return self

    def max_age_s(self, body: str, field: str) -> float:
        return self.field_max_age_s.get(f"{body}.{field}", self.state_max_age_s)


def load_space_file(
    path: str | Path, overrides: Mapping[str, Any] | None = None, *, content: bytes | None = None
) -> SpaceFile:
    """Raises ConfigError. `overrides` are top-level scalars, `brain`, `model` and `base_url`.

    If `content` is given, it takes the place of the file's text, and the file is not read.
    """
    given = dict(overrides or {})
    refuse_password(str(given.get("base_url", "")))
    document = Document(Path(path), content)
    overridden: dict[Location, str] = {
        ("brain", _BRAIN_OVERRIDES[name]) if name in _BRAIN_OVERRIDES else (name,): name
        for name in given
    }
    for location in overridden:
        document.spellings.pop(location, None)

    def where(location: Location) -> str:
        return f"{overridden[location]}:=" if location in overridden else document.where(location)

    try:
        data = with_masks_read(document.data, document.path.absolute().parent)
    except MisplacedError as error:
        raise ConfigError(f"{where(error.location)}: {error}") from None
    loaded = checked_document(document, _overridden(data, given), SpaceFile, where)
    loaded._document, loaded._overrides = document, given
    return loaded.model_copy(
        update={
            "memory": _beside(loaded.memory, loaded.folder),
            "journal": _beside(loaded.journal, loaded.folder),
            "notes": _beside(loaded.notes, loaded.folder),
            "field_max_age_s": _declared_max_ages(loaded) | loaded.field_max_age_s,
        }
    )


def _overridden(data: Any, overrides: dict[str, Any]) -> Any:
    fields = SpaceFile.model_fields.items()
    scalars = [name for name, field in fields if field.annotation in (str, int, float, bool)]
    scalars.remove("global_frame")  # it belongs with the numbers in the file
    known = [*scalars, *_BRAIN_OVERRIDES]
    for name in overrides.keys() - known:
        hint = did_you_mean(name, known) or f"; you can set {', '.join(known)}"
        raise ConfigError(f"{name!r} cannot be set from outside the file{hint}")
    if not isinstance(data, dict):
        return data
    data = data | {name: overrides[name] for name in scalars if name in overrides}
    if changes := {key: overrides[n] for n, key in _BRAIN_OVERRIDES.items() if n in overrides}:
        brain = data["brain"] if isinstance(data.get("brain"), dict) else {}
        provider = brain.get("provider")
        is_same = str(changes.get("provider", provider)).lower() == str(provider).lower()
        data["brain"] = (
            brain if is_same else limits_for(str(changes["provider"]), brain)
        ) | changes
    return data


def _beside(
    section: MemorySettings | JournalSettings | NotesSettings | None, folder: Path
) -> Section | None:
    if section is None or section.path is None:
        return section
    try:
        return section.model_copy(update={"path": folder / section.path.expanduser()})
    except RuntimeError:
        raise ConfigError(f"the home folder in {str(section.path)!r} is not known") from None


def _declared_max_ages(loaded: SpaceFile) -> dict[str, float]:
    return {
        f"{name}.{field}": source.max_age_s
        for name, spec in loaded.bodies.items()
        if isinstance(spec, DeclaredBodySpec)
        for field, source in spec.state.items()
        if source.max_age_s is not None
    }
