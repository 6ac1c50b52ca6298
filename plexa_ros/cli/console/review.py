"""One pending approval, in full. The keys act on this request and never on another."""

import time
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from plexa_ros.cli.console.board import Board
from plexa_ros.cli.console.views import ALARM, text
from plexa_ros.cli.output import compact
from plexa_ros.cli.plan_lines import plan_lines
from plexa_ros.client.call_follower import intent_of
from plexa_ros.core.jsontext import MAX_CHARS

READ_FIRST_S = 0.5  # a key that is pressed sooner was not meant for this request
_LOOK_S = 0.1


class Review(ModalScreen[tuple[Any, bool] | None]):
    """Ends with the request and whether it is approved, or with None."""

    DEFAULT_CSS = """
    Review { align: center middle; }
    Review > Vertical {
        width: 76; max-width: 100%; height: auto; padding: 0 1;
        border: heavy $warning; background: $surface;
    }
    Review VerticalScroll { height: auto; max-height: 65vh; margin-bottom: 1; }
    """
    BINDINGS = [
        Binding("y", "answer(True)"),
        Binding("n,d", "answer(False)"),
        Binding("tab", "next"),
        Binding("escape,q", "dismiss"),
    ]

    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board = board
        self._request = board.approvals[0]
        self._drawn_at: float | None = None
        self._details = Static()
        self._keys = Static()

    def compose(self) -> ComposeResult:
        with Vertical():
            yield VerticalScroll(self._details)
            yield self._keys

    def on_mount(self) -> None:
        self._show(self._request)
        self.set_interval(_LOOK_S, self._show_keys)

    def action_answer(self, approved: bool) -> None:
        if self._is_read and self._pending():
            self.dismiss((self._request, approved))

    def action_next(self) -> None:
        if waiting := self._board.approvals:
            now = self._pending()
            self._show(waiting[(waiting.index(now) + 1) % len(waiting) if now else 0])

    @property
    def _is_read(self) -> bool:
        return self._drawn_at is not None and time.monotonic() - self._drawn_at >= READ_FIRST_S

    def _pending(self) -> Any:
        """The request as it stands now, unless it is gone or its parameters changed."""
        seen = (self._request.id, self._request.parameters_json)
        return next((a for a in self._board.approvals if (a.id, a.parameters_json) == seen), None)

    def _show(self, request: Any) -> None:
        self._request, self._drawn_at = request, None
        intent = intent_of(request)
        lines = [text((intent.name, "bold"), (f"  {intent.id} from {intent.source}", "dim"))]
        if intent.is_plan:
            lines += [text(line, limit=MAX_CHARS) for line in plan_lines(intent.parameters)]
        else:
            lines += [
                text(f"  {name} = ", (compact(value), "bold"), limit=MAX_CHARS)
                for name, value in intent.parameters.items()
            ]
        if intent.rationale:
            lines.append(text(("because: ", "dim"), (intent.rationale, "italic"), limit=MAX_CHARS))
        self._details.update(Text("\n").join(lines))
        self.query_one(VerticalScroll).scroll_home(animate=False)
        self._show_keys()
        self.call_after_refresh(self._drawn)

    def _drawn(self) -> None:
        self._drawn_at = time.monotonic()

    def _show_keys(self) -> None:
        details = self.query_one(VerticalScroll)
        is_cut = details.scroll_y < details.max_scroll_y
        self.query_one(Vertical).border_subtitle = "there is more: scroll down" if is_cut else ""
        now = self._pending()
        others = len(self._board.approvals) - bool(now)
        leave = f"{f'tab next ({others} more)  ' if others else ''}esc back  s STOP"
        if now is None:
            self._keys.update(text((" no longer pending ", ALARM), f"  {leave}"))
        else:
            answers = ("y approve  n deny  ", "bold") if self._is_read else " " * 19
            self._keys.update(text((f"{now.expires_in_s:3.0f} s left  ", "yellow"), answers, leave))
