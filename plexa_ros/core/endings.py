"""What one input has cut short, as lines for the operator who gave it."""

from collections.abc import Iterable

from plexa_ros.core.describe import describe_call
from plexa_ros.core.effects import Effect, Ruled, StopCall, TaskEnded
from plexa_ros.core.intents import Intent


def describe_endings(cancelled: Iterable[Intent], effects: Iterable[Effect]) -> list[str]:
    lines = [f"cancelled: {intent.id} {describe_call(intent)}" for intent in cancelled]
    for effect in effects:
        match effect:
            case Ruled(ruling):
                what = describe_call(ruling.intent) or "(the decision that the brain was making)"
                lines.append(f"void: {ruling.intent.id} {what}")
            case StopCall(body, call_id, reason):
                lines.append(f"told to stop: {call_id and f'{call_id} on '}{body}: {reason}")
            case TaskEnded():
                lines.append(f"ended: the task {effect.task_id}: {effect.summary}")
    return lines
