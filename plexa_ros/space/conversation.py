"""plexa/question, plexa/answer and plexa/notes."""

import time
from dataclasses import asdict
from typing import Any

from rclpy.node import Node

from plexa_ros.core.deciding.dialogue import OpenQuestion
from plexa_ros.core.deciding.notebook import NOTES_ARE_OFF
from plexa_ros.core.errors import DataError
from plexa_ros.core.jsontext import dump
from plexa_ros.core.reactor import Reactor
from plexa_ros.msg import UserQuestion
from plexa_ros.ros import names
from plexa_ros.ros.loop import Loop, Reply
from plexa_ros.space import messages
from plexa_ros.space.note_file import NoteFile
from plexa_ros.srv import AnswerQuestion, EditNotes


class ConversationServer:
    def __init__(self, node: Node, loop: Loop, reactor: Reactor, notes: NoteFile | None) -> None:
        self._node = node
        self._reactor = reactor
        self._notes = notes
        self._publisher = node.create_publisher(UserQuestion, names.QUESTION, names.STATUS_QOS)
        self._publish(None)
        loop.serve(node, AnswerQuestion, names.ANSWER, self._answer)
        loop.serve(node, EditNotes, names.NOTES, self._edit_notes)

    def publish_any_change(self) -> None:
        if (question := self._reactor.view.question) is not self._published:
            self._publish(question)

    def _publish(self, question: OpenQuestion | None) -> None:
        self._published = question
        self._publisher.publish(messages.question(self._node, question, time.monotonic()))

    def _answer(self, request: Any, reply: Reply) -> None:
        try:
            self._reactor.user_answered(request.id, request.text, time.monotonic())
        except DataError as error:
            reply(AnswerQuestion.Response(ok=False, message=str(error)))
        else:
            reply(AnswerQuestion.Response(ok=True, message="the brain will see your reply"))

    def _edit_notes(self, request: Any, reply: Reply) -> None:
        """The reply to a change waits for the disk, and the Space does not."""
        file = self._notes
        if file is None:
            reply(EditNotes.Response(ok=False, message=NOTES_ARE_OFF, notes_json="[]"))
            return

        def respond(trouble: str) -> None:
            listed = dump([asdict(note) for note in file.notebook.notes.entries])
            message = messages.text(trouble)
            reply(EditNotes.Response(ok=not trouble, message=message, notes_json=listed))

        try:
            file.notebook.edit("operator", request.add, set(request.remove))
        except DataError as error:
            respond(str(error))
            return
        if request.add or request.remove:
            file.save().add_done_callback(lambda saved: respond(saved.result()))
        else:
            respond("")
