"""What a Space is made of, from a file or from Python."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from plexa_ros.brains.base import Brain
from plexa_ros.brains.rules import RulesBrain
from plexa_ros.core.effects import Effect
from plexa_ros.core.gate.gate import PythonRule
from plexa_ros.core.settings import Settings
from plexa_ros.journal.recorder import Recorder
from plexa_ros.journal.settings import JournalSettings
from plexa_ros.memory.settings import MemorySettings, described_rules
from plexa_ros.space.note_file import NoteFile
from plexa_ros.space.user_callbacks import ApprovalHooks

if TYPE_CHECKING:
    from plexa_ros.memory.memory import Memory


@dataclass
class SpaceComponents:
    settings: Settings
    brain: Brain
    memory: "Memory | None" = None
    journal: Recorder | None = None
    notes: NoteFile | None = None
    python_rules: Mapping[str, PythonRule] = field(default_factory=dict)
    hooks: ApprovalHooks | None = None
    observers: Sequence[Callable[[Effect], None]] = ()
    config_path: str = ""
    troubles: dict[str, str] = field(default_factory=dict)  # met while opening, for the log

    def wants(self, memory: MemorySettings) -> bool:
        return memory.with_rules_brain or not isinstance(self.brain, RulesBrain)

    @property
    def memory_setup(self) -> tuple[str, str | None]:
        """The brain and the rules for which what memory learns is valid."""
        has_model = not isinstance(self.brain, RulesBrain)  # or a routine would save nothing
        rules = described_rules(self.settings, self.python_rules) if has_model else None
        return self.brain.identity, rules

    def open_memory(self, memory: "Memory", resources: ExitStack) -> None:
        memory.open(self.settings.name, *self.memory_setup)
        resources.callback(memory.close)
        self.memory = memory
        self._note("memory", memory.troubles_at_start)

    def open_journal(self, settings: JournalSettings, resources: ExitStack) -> None:
        self.journal = Recorder(settings)
        resources.callback(self.journal.close)
        self._note("journal", self.journal.troubles_at_start)

    def open_notes(self, path: Path, resources: ExitStack) -> None:
        self.notes = NoteFile(path)
        resources.callback(self.notes.close)
        self._note("notes", self.notes.troubles_at_start)

    def _note(self, component: str, troubles: Sequence[str]) -> None:
        if troubles:
            self.troubles[component] = "; ".join(troubles)
