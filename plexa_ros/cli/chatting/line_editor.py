"""The line that the user types, with its keys and its history."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Generic, TextIO, TypeVar, cast

from prompt_toolkit import PromptSession
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import StdoutProxy

from plexa_ros.system.home import home_folder
from plexa_ros.system.storage import OWNER_ONLY

_Topic = TypeVar("_Topic")
_HISTORY = "chat-history"


class _TaskHistory(FileHistory):
    """A bad disk costs the history, and never the chat."""

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return super().load_history_strings()
        return ()

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            home_folder().mkdir(parents=True, exist_ok=True)
            (home_folder() / _HISTORY).touch(OWNER_ONLY)
            super().store_string(string)


class LineEditor(Generic[_Topic]):
    """The topic may change during typing, so each line comes with the one that it began under."""

    def __init__(
        self,
        *,
        prompt: Callable[[], str],
        topic: Callable[[], _Topic],
        on_stop_key: Callable[[], None],
        on_cancel_key: Callable[[], object],
        commands: Sequence[str],
        keeps_history: bool,
    ) -> None:
        self._topic = topic
        self._began_under: list[_Topic] = []
        keys = KeyBindings()
        keys.add("c-s", eager=True)(lambda _: on_stop_key())

        @keys.add("c-c", eager=True)
        @keys.add("<sigint>")
        def cancel(event: KeyPressEvent) -> None:
            event.current_buffer.reset()
            self._began_under.clear()
            on_cancel_key()

        history: History = InMemoryHistory()
        if keeps_history:
            history = _TaskHistory(home_folder() / _HISTORY)
        self._session: PromptSession[str] = PromptSession(
            prompt,
            history=history,
            key_bindings=keys,
            completer=WordCompleter(list(commands), sentence=True),
            complete_while_typing=False,
            reserve_space_for_menu=0,
        )
        self._session.default_buffer.on_text_changed += self._text_changed

    @contextmanager
    def owning_the_terminal(self) -> Iterator[None]:
        """Output goes above the line. Between two lines too, Ctrl-S is a key and holds nothing."""
        with (
            self._session.input.raw_mode(),
            StdoutProxy(sleep_between_writes=0) as above,  # or a prompt may precede its question
            redirect_stdout(cast(TextIO, above)),
        ):
            yield

    async def read(self) -> tuple[str, _Topic]:
        """Raises EOFError at Ctrl-D."""
        self._began_under.clear()
        line = await self._session.prompt_async()
        return line.strip(), (self._began_under or [self._topic()])[0]

    def redraw(self) -> None:
        self._session.app.invalidate()

    def _text_changed(self, buffer: Buffer) -> None:
        if not buffer.text:
            self._began_under.clear()
        elif not self._began_under:
            self._began_under.append(self._topic())
