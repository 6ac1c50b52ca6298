"""Why a step cannot work, and what would help, in words that a small model can act on."""

from plexa_ros.core.plans.paper_call import Fact, PaperCall
from plexa_ros.core.plans.paper_repair import RepairSearch, places_in
from plexa_ros.core.plans.paper_state import PaperState
from plexa_ros.core.plans.paper_words import call_text, unmet_text

_MOST_TOOLS_NAMED = 3


def refusal_text(
    call: PaperCall, facts: list[Fact], state: PaperState, search: RepairSearch
) -> str:
    fact = _hardest(call, facts, state, search)
    remedies = search.remedies(call, fact, state)
    reason = f"it {unmet_text(call, fact, state)}."
    if remedies.forbidden:
        step, why = remedies.forbidden[0]
        return f"{reason} And {call_text(step)} is forbidden ({why.detail}), so find another way."
    helpers = [*remedies.calls, *remedies.choices]
    if len(helpers) == 1 and remedies.calls and (unmet := helpers[0].false_facts(state)):
        own = _hardest(helpers[0], unmet, state, search)
        return f"{reason} And {call_text(helpers[0].step)} {unmet_text(helpers[0], own, state)}."
    places = places_in(call, fact, state)
    writers = list(search.writers_of(places))
    is_unseen = all(state.get(place) is None for place in places)
    helpers = [each for each in writers if is_unseen and each.model.reveals] or helpers or writers
    tools = dict.fromkeys(each.tool for each in helpers if each.tool != call.tool)
    names = [".".join(tool) for tool in tools][:_MOST_TOOLS_NAMED]
    return (
        f"{reason} A step with {' or '.join(names)} before it can change that." if names else reason
    )


def _hardest(call: PaperCall, facts: list[Fact], state: PaperState, search: RepairSearch) -> Fact:
    """The first need that no call could meet at once."""
    for fact in facts:
        if all(each.false_facts(state) for each in search.remedies(call, fact, state).calls):
            return fact
    return facts[0]
