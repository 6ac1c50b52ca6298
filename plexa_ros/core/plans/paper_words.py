"""Calls, needs and values as the check on paper words them."""

import re
from collections.abc import Iterable
from typing import Any

from plexa_ros.core.describe import describe_call
from plexa_ros.core.intents import Intent
from plexa_ros.core.jsontext import dump
from plexa_ros.core.plans.paper_call import Fact, PaperCall
from plexa_ros.core.plans.paper_state import PaperState, Place
from plexa_ros.core.plans.steps import CallStep
from plexa_ros.core.text import printable

_MOST_VALUES = 3
_NAME = re.compile(r"\bargs\.(\w+)|\bstate\.(\w+)")


def intent_of(step: CallStep) -> Intent:
    return Intent("", "brain", step.target_body, step.tool, step.parameters)


def call_text(step: CallStep) -> str:
    return describe_call(intent_of(step)) or "a call"


def place_text(place: Place) -> str:
    return printable(".".join(map(str, place)), 80)


def fact_text(call: PaperCall, fact: Fact) -> str:
    """With the call's own arguments and body written out."""

    def written_out(name: re.Match[str]) -> str:
        if name[2]:
            return call.body_named(name[2])
        return _value_text(call.args[name[1]]) if name[1] in call.args else name[0]

    return printable(_NAME.sub(written_out, fact.need.text_of(fact.node)), 120)


def unmet_text(call: PaperCall, fact: Fact, state: PaperState) -> str:
    values = values_text((read.place for read in call.reads([fact.node], state)), state)
    cause = f"at that step {values}" if values else "that is false"
    return f"needs {fact_text(call, fact)}, but {cause}"


def values_text(places: Iterable[Place], state: PaperState) -> str:
    known = [place for place in dict.fromkeys(places) if state.foresees(place)]
    return " and ".join(_account(place, state) for place in known[:_MOST_VALUES])


def _account(place: Place, state: PaperState) -> str:
    value, holder = state.get(place), state.get(place[:-1])
    if len(place) > 2 and value is None:
        # No similar name is offered: a model takes it, and fetches the wrong thing.
        return f"{place_text(place[:-1])} has no {_value_text(place[-1])}"
    if isinstance(holder, list) and isinstance(place[-1], str):
        return f"{place_text(place[:-1])} has {_value_text(place[-1])}"
    return f"{place_text(place)} is {_value_text(value)}"


def _value_text(value: Any) -> str:
    return printable(dump(value), 60)
