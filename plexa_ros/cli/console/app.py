"""The console's layout and keys."""

import asyncio
from typing import Any

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Footer, Static

from plexa_ros.cli.console import views
from plexa_ros.cli.console.board import Board
from plexa_ros.cli.console.lines import Line, Lines
from plexa_ros.cli.console.review import Review
from plexa_ros.client.estop import emergency_stop
from plexa_ros.client.space import SpaceClient
from plexa_ros.core.errors import PlexaError
from plexa_ros.ros import names

_DRAW_S = 0.25
_WAITING_IN_VIEW = 3
_NOTICE_S = 10


class Console(App[None]):
    TITLE = "plexa watch"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    .line { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    Horizontal { height: 1fr; }
    #bodies { width: 5fr; }
    #events { width: 4fr; }
    #approvals { border: round $warning; display: none; }
    #queue { display: none; }
    #decisions { height: 1fr; }
    #notice { height: auto; max-height: 4; padding: 0 1; display: none; }
    """
    BINDINGS = [
        Binding("s,S,space", "stop", "STOP", priority=True),  # on every screen
        Binding("a,d", "review", "approve or deny"),
        Binding("f", "fold", "fold bodies"),
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, space: SpaceClient) -> None:
        super().__init__()
        self._space = space
        self._board = Board(space)
        self._headline = Static(classes="line")
        self._spending = Static(classes="line")
        self._bodies = Lines("bodies")
        self._events = Lines("events")
        self._approvals = Lines("approvals")
        self._queue = Lines("queue")
        self._decisions = Lines("decisions")
        self._notice = Static(id="notice")
        self._notice_timer: Any = None
        self._is_folded: bool | None = None  # None: when they would not fit
        self._stopping: asyncio.Task[None] | None = None

    def compose(self) -> ComposeResult:
        yield self._headline
        yield self._spending
        yield Horizontal(self._bodies, self._events)
        yield self._approvals
        yield self._queue
        yield self._decisions
        yield self._notice
        yield Footer()

    def on_mount(self) -> None:
        self.run_worker(self._board.follow())
        self.set_interval(_DRAW_S, self._draw)
        self._draw()

    async def on_unmount(self) -> None:
        if self._stopping:
            await self._stopping  # a stop runs to its end

    def action_stop(self) -> None:
        if self._stopping is None or self._stopping.done():
            self._stopping = asyncio.create_task(self._stop())
            self._tell("Stopping...", is_good=False)

    def action_review(self) -> None:
        if not self._board.approvals:
            self._tell("No call is waiting for approval.", is_good=True)
        elif not isinstance(self.screen, Review):
            self.push_screen(Review(self._board), self._reviewed)

    def action_fold(self) -> None:
        self._is_folded = not self._folds()
        self._draw()

    async def _stop(self) -> None:
        report = await emergency_stop(self._space.node, self._space.wait_s)
        if self.is_running:
            self._tell(report.message, report.confirmed)

    def _reviewed(self, answer: tuple[Any, bool] | None) -> None:
        if answer:
            self.run_worker(self._answer(*answer))

    async def _answer(self, request: Any, approved: bool) -> None:
        try:
            # With the parameters that were shown, in case a hook has changed them since.
            reply = await self._space.request(
                names.APPROVE,
                id=request.id,
                approved=approved,
                parameters_json=request.parameters_json,
            )
            self._tell(f"{request.id} {reply.message}", reply.ok)
        except PlexaError as error:
            self._tell(f"{request.id} {error}", is_good=False)

    def _tell(self, message: str, is_good: bool) -> None:
        """Bad news stays until other news replaces it."""
        self._notice.update(views.text((message, "green" if is_good else "bold red")))
        self._notice.display = True
        if self._notice_timer:
            self._notice_timer.stop()
        if is_good:
            self._notice_timer = self.set_timer(_NOTICE_S, self._hide_notice)

    def _hide_notice(self) -> None:
        self._notice.display = False

    def _folds(self) -> bool:
        if self._is_folded is not None:
            return self._is_folded
        bodies = self._board.world["bodies"].values()
        room = self.size.height // 2
        return len(bodies) > 1 and sum(1 + len(body["state"]) for body in bodies) > room

    def _draw(self) -> None:
        board = self._board
        self._headline.update(views.headline(board), layout=False)
        self._spending.update(views.spending(board), layout=False)
        self._bodies.show(views.bodies(board, self._folds()))
        age = "" if self._space.is_beating else ", as last seen"
        self._bodies.border_title = f"Bodies ({len(board.world['bodies'])}){age}"
        self._events.show(views.events(board))
        self._decisions.show(views.decisions(board))
        _show_if_any(self._approvals, views.approvals(board), "Awaiting approval ({}): press a")
        _show_if_any(self._queue, views.queue(board), "Queued tasks ({})")


def _show_if_any(panel: Lines, waiting: list[Line], title: str) -> None:
    panel.show(waiting)
    panel.border_title = title.format(len(waiting))
    panel.display = bool(waiting)
    panel.styles.height = min(len(waiting), _WAITING_IN_VIEW) + 2
