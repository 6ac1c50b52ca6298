"""What each typed line does. Nothing here waits, so the prompt and the stop key always work."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, NamedTuple

from plexa_ros.action import RunTask
from plexa_ros.cli.chatting.line_editor import LineEditor
from plexa_ros.cli.chatting.requests import ShownRequest
from plexa_ros.cli.keyboard import YES_OR_NO
from plexa_ros.cli.notes import note_lines, notes_request
from plexa_ros.cli.output import DONE, INTERRUPTED, show
from plexa_ros.cli.remote import Interruption
from plexa_ros.cli.task_lines import StepPrinter, ending_line
from plexa_ros.client.estop import emergency_stop
from plexa_ros.client.space import SpaceClient, sendable
from plexa_ros.client.task_follower import TaskFollower
from plexa_ros.core.errors import DataError, PlexaError
from plexa_ros.core.text import did_you_mean, printable
from plexa_ros.ros import names
from plexa_ros.srv import EditNotes

_LOOK_S = 0.1
_COMMANDS = {
    "/stop": "emergency stop; so are Ctrl-S, and the word stop on its own",
    "/resume": "end the emergency stop",
    "/cancel": "cancel this chat's tasks; so does Ctrl-C",
    "/queue": "TASK: run it after the tasks that are running or waiting",
    "/preview": "TASK: show the checked plan, and move nothing",
    "/confirm": "TASK: wait for your yes before each plan or call",
    "/notes": "list the notes; also /notes add TEXT, and /notes delete ID",
    "/help": "show this list",
    "/quit": "cancel this chat's tasks and leave; so does Ctrl-D",
}


class _Awaited(NamedTuple):
    """What waited for the user when a line was begun."""

    question: Any
    request: Any


def _say(*lines: str) -> None:
    show(False, None, lines)


class ChatSession:
    def __init__(self, space: SpaceClient, confirms: bool, keeps_history: bool) -> None:
        self._space = space
        self._mode = RunTask.Goal.CONFIRM if confirms else RunTask.Goal.RUN
        self._printer = StepPrinter(lambda lines: _say(*lines), _say)
        self._follower = TaskFollower(space, self._printer.add, _say)
        space.use(EditNotes, names.NOTES)
        self._shown = ShownRequest(_say)
        self._tasks: dict[asyncio.Task[None], asyncio.Event] = {}  # each with its cancel
        self._is_stopping = False
        self._jobs: set[asyncio.Task[None]] = set()
        self._editor = LineEditor(
            prompt=self._prompt,
            topic=lambda: _Awaited(self._follower.question, self._shown.once_read),
            on_stop_key=self._stop,
            on_cancel_key=self._cancel_task,
            commands=list(_COMMANDS),
            keeps_history=keeps_history,
        )

    async def run(self) -> int:
        status = await self._space.ready()
        _say(f"{status.name}: type a task, or /help. Ctrl-S is the emergency stop.")
        interruption = Interruption()
        with self._editor.owning_the_terminal():
            parts = (self._read_lines(), self._watch(), interruption.wait())
            ended, rest = await asyncio.wait(
                [asyncio.ensure_future(part) for part in parts], return_when="FIRST_COMPLETED"
            )
            for part in rest:
                part.cancel()
            self._spawn(self._withdraw_tasks())
            await asyncio.gather(*rest, *self._jobs, return_exceptions=True)  # a stop included
            ended.pop().result()
        return INTERRUPTED if interruption.is_set() else DONE

    async def _read_lines(self) -> None:
        with suppress(EOFError):
            while True:
                line, awaited = await self._editor.read()
                try:
                    self._take(line, awaited)
                except PlexaError as error:
                    _say(str(error))

    async def _watch(self) -> None:
        space, prompt = self._space, ""
        while True:
            pending = list(space.status.approvals) if space.is_beating else []
            self._shown.follow(pending, self._printer.listed_plan)
            if prompt != (prompt := self._prompt()):
                self._editor.redraw()
            await asyncio.sleep(_LOOK_S)

    def _prompt(self) -> str:
        if not self._space.is_beating:
            return "(no Space) > "
        if self._space.status.stopped:
            return "(STOPPED, /resume ends it) > "
        if self._follower.question:
            return "your reply> "
        if request := self._shown.once_read:
            return f"approve {printable(request.id)}? [y/n] "
        return "(working) > " if self._tasks else "> "

    def _take(self, line: str, awaited: _Awaited) -> None:
        word = line.lower().rstrip(".!")
        if word == "stop":
            self._stop()
        elif line.startswith("/"):
            self._command(*line.split())
        elif not line:
            return
        elif question := awaited.question:
            self._ask(names.ANSWER, id=question.intent_id, text=line)
        elif word not in YES_OR_NO:
            self._start(line, self._mode)
        elif request := awaited.request:
            # With the parameters that were shown, in case a hook has changed them since.
            shown = {"id": request.id, "parameters_json": request.parameters_json}
            self._ask(names.APPROVE, approved=YES_OR_NO[word], **shown)
        else:
            _say("Nothing waited for a yes or a no when you began to type.")

    def _command(self, name: str, *words: str) -> None:
        match name := name.lower():
            case "/stop":
                self._stop()
            case "/resume":
                self._spawn(self._resume())
            case "/cancel":
                self._cancel_task()
            case "/queue" if words:
                self._start(" ".join(words), self._mode, queue=True)
            case "/queue" | "/preview" | "/confirm":
                self._start(" ".join(words), name.removeprefix("/"))
            case "/notes":
                self._spawn(self._notes(*words))
            case "/help":
                _say(*(f"{command:<9}{summary}" for command, summary in _COMMANDS.items()))
            case "/quit":
                raise EOFError
            case _:
                hint = did_you_mean(name, _COMMANDS) or "; /help lists them"
                raise DataError(f"there is no command {name[:40]!r}{hint}")

    def _start(self, text: str, mode: str, *, queue: bool = False) -> None:
        if not text:
            raise DataError(f"Write the task after /{mode}.")
        if self._tasks and not queue:
            raise DataError(
                "A task is running, so this was not sent. Ctrl-C cancels that task, "
                "and /queue TASK waits for it."
            )
        goal = RunTask.Goal(goal=sendable(text), mode=mode, can_answer=True, queue=queue)
        cancel = asyncio.Event()
        self._tasks[job := self._spawn(self._follow(goal, cancel))] = cancel
        job.add_done_callback(self._tasks.pop)

    async def _follow(self, goal: Any, cancel: asyncio.Event) -> None:
        try:
            ending = await self._follower.run(goal, cancel)
        finally:
            self._printer.close()
        _say(ending_line(ending))

    async def _withdraw_tasks(self) -> None:
        """The newest first, or the end of one would start the next."""
        for job, cancel in reversed(list(self._tasks.items())):
            cancel.set()
            await asyncio.wait([job])

    def _cancel_task(self) -> None:
        if self._tasks:
            self._spawn(self._withdraw_tasks())
        else:
            _say("This chat has no task to cancel. Ctrl-S stops the robot, and Ctrl-D leaves.")

    def _stop(self) -> None:
        async def stop() -> None:
            try:
                _say((await emergency_stop(self._space.node, self._space.wait_s)).message)
            finally:
                self._is_stopping = False

        if not self._is_stopping:
            self._is_stopping = True
            self._spawn(stop())
            _say("Stopping...")

    async def _resume(self) -> None:
        _say((await self._space.request(names.RESUME)).message)

    async def _notes(self, action: str = "list", *words: str) -> None:
        reply = await self._space.request(names.NOTES, **notes_request(action, words))
        _say(*(note_lines(reply) if reply.ok else [reply.message]))

    def _ask(self, service: str, **fields: Any) -> None:
        async def ask() -> None:
            if not (reply := await self._space.request(service, **fields)).ok:
                _say(reply.message)

        self._spawn(ask())

    def _spawn(self, work: Awaitable[None]) -> asyncio.Task[None]:
        async def job() -> None:
            try:
                await work
            except PlexaError as error:
                _say(str(error))

        self._jobs.add(task := asyncio.create_task(job()))
        task.add_done_callback(self._jobs.discard)
        return task
