"""A verdict or a result as one line for people."""

from collections.abc import Sequence

from plexa_ros.core import jsontext
from plexa_ros.core.effects import TaskQueued, TaskStarted, TaskStep
from plexa_ros.core.intents import Intent, Result, Ruling
from plexa_ros.core.plans.steps import Step, Together, from_data
from plexa_ros.core.text import printable


def describe_call(intent: Intent) -> str:
    if not intent.tool:
        return printable(intent.target_body, 100)
    if intent.is_plan and intent.is_automatic and "steps" in intent.parameters:
        return printable(f"plan({describe_steps(from_data(intent.parameters['steps']))})", 1000)
    arguments = (f"{name}={jsontext.dump(value)}" for name, value in intent.parameters.items())
    return printable(f"{intent.name}({', '.join(arguments)})", 200)


def describe_steps(steps: Sequence[Step]) -> str:
    return ", ".join(
        f"together({' | '.join(map(describe_steps, step.branches))})"
        if isinstance(step, Together)
        else describe_call(Intent("", "operator", step.target_body, step.tool, step.parameters))
        for step in steps
    )


def describe(outcome: Ruling | Result) -> str:
    if isinstance(outcome, Result):
        verdict, why = f"dispatched -> {outcome.status}", outcome.message
    else:
        verdict, why = f"{outcome.verdict} {outcome.reason}".rstrip(), outcome.detail
    intent = outcome.intent
    line = " -> ".join(filter(None, (describe_call(intent), verdict)))
    if why:
        line += f": {printable(why)}"
    return f"{line}  ({printable(intent.rationale, 200)})" if intent.rationale else line


def describe_progress(news: TaskQueued | TaskStarted | TaskStep) -> str:
    if isinstance(news, TaskStep):
        return describe(news.outcome)
    if isinstance(news, TaskQueued):
        return f"task {news.task_id} is number {news.place} in the queue"
    waited = "" if news.waited_s is None else f", after {news.waited_s:.0f} s in the queue"
    replaced = news.replaced and f", and replaces {news.replaced}"
    return f"task {news.task_id} starts{waited}{replaced}"
