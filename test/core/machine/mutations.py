"""Removes each of the reactor's checks in turn, from a copy, and expects the machine to fail.

scripts/env python -m test.core.machine.mutations [WORD_IN_A_NAME]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[3]
MOST_SEQUENCES = 3000
_WALK = f"""
from test.core.machine.machine import ReactorMachine
from test.core.machine.walk import walk
try:
    walk(ReactorMachine, 1, {MOST_SEQUENCES})
except AssertionError as error:
    print(error)
"""

# For each file of plexa_ros/core: name -> (a text that it holds once, what replaces that).
MUTATIONS = {
    "gate/gate.py": {
        "stop": ("if facts.stopped:", "if False:"),
        "availability": ("if body.problem:", "if False:"),
        "allowed_tools": ("if not rules.allowed:", "if False:"),
        "schema": ("tool.check(intent.parameters)", "intent.parameters"),
        "misspelt rule": ("if rules.misspelt:", "if False:"),
        "safety rule": ("if objection := self._objection(rule, scope):", "if objection := '':"),
        "rate limit": ("self._rates.check(rule, facts.now)", "pass"),
        "Python rule": ("if answer is not True:", "if False:"),
        "only True allows": ("if answer is not True:", "if not answer or answer == 'not there':"),
        "an error blocks": ("finding.rejection = Rejection(", "_ = Rejection("),
        "busy body": ("if facts.busy:", "if False:"),
        "hook": ('and "hook" not in facts.approved', "and False"),
        "operator": ('and "operator" not in facts.approved', "and False"),
        "unknown asks": ("evaluate(scope) is not False", "evaluate(scope) is True"),
        "during": ("if rule.during)", "if False)"),
    },
    "conditions/condition.py": {
        "unknown blocks": ("if answer is True:", "if answer is not False:")
    },
    "gate/dispatcher.py": {
        "twin": ("self._senses.doubt(intent.target_body)", "''"),
        "gate after approval": ("if finding.rejection:", "if finding.rejection and not approved:"),
        "rate spent": ("self._gate.count_call(finding)", "pass"),
        "denial": ("        if not approved:", "        if False:"),
        "operator is no hook": ('if pending.finding.approver != "operator":', "if False:"),
        "hook's ticket": ("if pending.ticket == ticket:", "if True:"),
        "single use": ("\n        del self.approvals[intent.id]", ""),
        "late approval": ("if now >= pending.expires_at:", "if answer == '':"),
        "approval expires": ("if now >= p.expires_at]", "if False]"),
        "edit voids approval": ("if answer == intent else", "if True else"),
        "lasting calls are watched": ("self._watch_lasting_calls(facts)", "pass"),
        "lasting calls need a cause": (
            "if is_lasting and (objection := ",
            "if (objection := 'x' or ",
        ),
        "copies": ("if _is_copy(intent, pending.finding.intent):", "if False:"),
    },
    "deciding/decider.py": {
        "reply's id": (" or flight.question_id != question_id", ""),
        "plan: the model waits": ("return has_plan or", "return"),
        "a task's model waits": ("bool(self.task and self.task.open_intents)", "False"),
        "unshown events stay": ("decision, prompt.events,", "decision, situation.events,"),
        "an end voids approvals": ("self._dispatcher.void_approvals(why, body,", "dict("),
        "an operator's approval stays": ("only_automatic=True", "only_automatic=False"),
        "asks after a void reply": ("why))\n            self.schedule.at_once()", "why))"),
        "asks after giving up": ("cause))\n            self.schedule.at_once()", "cause))"),
        "asks after a void approval": (
            "if len(self._dispatcher.approvals) < waiting:",
            "if False:",
        ),
        "no goal, no question": ("if not (self._instant_brain or", "if not (True or"),
        "rules need no goal": ("if not (self._instant_brain or", "if not ("),
        "urgent needs no goal": ("strip() or self._inbox.has_urgent", "strip()"),
        "kept events expire": ("self._reactions.expire(now)", "pass"),
        "error is no decision": (
            'counts["errors"] += 1',
            "self._inbox.consume(flight.question.prompt.events)",
        ),
    },
    "deciding/validity.py": {
        "reply's age": ("if age > limit:", "if False:"),
        "at rest: a limit too": ("if age > limit:", "if unrest:"),
        "CRITICAL voids": ("if is_news and", "if False and"),
        "no starving": (" and self._voids_in_a_row < _MAX_VOIDS_IN_A_ROW", ""),
        "an ended call voids": ("flight.ended_on.add(body)", "pass"),
        "a silent end voids": ("flight.note_silent_endings(running)", "pass"),
        "hopeless question ends": ("if flight.can_command_nothing() and", "if False and"),
        "hopeful question stays": ("if flight.can_command_nothing() and", "if"),
        "no starving by calls": (" and self._misfits_in_a_row < _MAX_VOIDS_IN_A_ROW", ""),
    },
    "deciding/enactor.py": {
        "a request holds its body": ("if waiting and not", "if False and not"),
        "an alarm passes a request": (" and not self._reactions.answers_alarm(intent.id)", ""),
    },
    "deciding/finishing.py": {
        "plan: only success finishes": (' and outcome.status == "succeeded"', ""),
    },
    "deciding/flight.py": {
        "at rest: the state": ("return self.stillness.change(present.state)", 'return ""'),
        "at rest: no event": ("and event not in asked.events", "and False"),
        "at rest: no call ended": ("if self.ended_on:", "if False:"),
        "at rest: nothing runs": (
            "if calls := (*asked.running, *present.running):",
            "if calls := ():",
        ),
        "reply's body": ("if body and not body.problem and", "if False and"),
        "a void call or cancel": ("concerned = commanded", "concerned = ()"),
        "other bodies go on": ("concerned = commanded", "concerned = self.ended_on"),
        "a void finish": ('in ("finish", "give_up")', '== "give_up"'),
        "a void give_up": ('in ("finish", "give_up")', '== "finish"'),
        "only the task's bodies": ("task.bodies or self.ended_on", "self.ended_on"),
        "a task with no call yet": ("task.bodies or self.ended_on", "task.bodies"),
    },
    "deciding/settling.py": {
        "the wait for state ends": ("if now - at < SETTLE_WITHIN_S", "if True"),
        "no wait for a slow field": ("at - SETTLE_WITHIN_S, at", "-1, at"),
    },
    "deciding/task.py": {
        "a void takes no step": ("self.steps -= not is_new and is_counted", "pass")
    },
    "deciding/reactions.py": {
        "other bodies' events stay": ("if decision.target_body and sources:", "if False:"),
        "rejected reaction": ('outcome.verdict == "rejected" and', "False and"),
        "rejected after approval": ('if outcome.verdict == "awaiting_approval":', "if False:"),
        "a denial is final": (" and outcome.reason not in _APPROVERS_WORD", ""),
        "rejections are bounded": ("kept.rejections += not is_void", "pass"),
        "a void is no rejection": ('is_void = ruling.reason == "stale"', "is_void = False"),
        "a busy body is awaited": ("elif not is_busy:", "else:"),
        "waiting keeps the event": ("if k and is_busy(k.busy_body)", "if False"),
        "no second reaction": ("if is_busy and any(", "if False and any("),
        "a repeat is kept longer": (" and earlier.event.count == event.count", ""),
    },
    "../brains/rules.py": {
        "each rule has its turn": ('defers |= dict.fromkeys(events, "")', "pass"),
        "a rule awaits its body": ("if _must_wait(rule, situation):", "if False:"),
        "no rule runs twice": (" and not is_under_way", ""),
    },
    "reactor.py": {
        "reload voids": ("decider.void_question_and_approvals(why)", "pass"),
        "reload voids a held plan": ("self._dialogue.void_plan(why)", "pass"),
        "reload cancels plans": ("plans.cancel(intent.id, _RELOADED, now)", "pass"),
        "reload takes routines": ("self._world.reload(settings)", "pass"),
        "reload takes rules": ("self._dispatcher.take_new_rules()", "pass"),
        "reload takes the brain": ("decider.start_afresh(instant_brain)", "pass"),
        "reload checks calls": (
            "watch(now)\n        return describe",
            "goal\n        return describe",
        ),
        "reload keeps a stop": ("self.reconfigure(settings)", "self.resume()"),
        "stop voids": (
            'self._decider.void_question_and_approvals(Rejection("stopped", reason))',
            "pass",
        ),
        "state settles": ("if self._settling.bodies_behind(now) and", "if False and"),
        "stop cancels": ("self._calls.cancel(call, reason, now)", "pass"),
        "restart voids": ("self._dispatcher.void_approvals(why, name)", "pass"),
    },
    "deciding/goals.py": {
        "queue waits for an operator": ('in ("operator", "mcp") for', "in () for"),
        "goal voids": ("self._decider.void_question_and_approvals(", "(lambda _: None)("),
    },
    "plans/run.py": {
        "plan: no step after its end": ("None if self._halt else next(", "next("),
        "plan: its result comes last": ("if due is not None or self._open:", "if due is not None:"),
        "plan: a failure ends it": ('if _how_it_ended(outcome) == "succeeded":', "if True:"),
        "plan: no step twice": (
            '== "succeeded":\n                return',
            '== "succeeded":\n                continue',
        ),
        "plan: branches join": ("walks = list(waits)", "walks = list(waits)[:1]"),
        "plan: one step at a time": ("while self._has_proposed or ", "while "),
        "plan: state settles": (" or self._is_behind(read):", ":"),
        "plan: a wait waits": ("if answer is not True:", "if False:"),
        "plan: a failure winds up": ("self._stage.wind_up(self, str(failure))", "pass"),
        "plan: retries are counted": ("range(retries, -1, -1)", "range(2 * retries, -1, -1)"),
    },
    "plans/runner.py": {
        "plan: steps pass the gate": (
            "self._dispatcher.submit(intent, now)",
            "self._dispatcher.submit(intent, now, approved=frozenset(['hook', 'operator']))",
        ),
        "plan: a stop or a goal ends it": ("self._halt(lambda _: True, why)", "pass"),
        "plan: its body ends it": ("self._halt(lambda run: body in run.bodies, why)", "pass"),
        "plan: an alarm ends it": ("lambda run: kind not in", "lambda run: False and kind not in"),
        "plan: its own alarm does not": ("self._known_alarms[intent_id] = alarms", "pass"),
        "plan: another call ends it": (
            "if self._runs and isinstance(outcome, Result):",
            "if False:",
        ),
        "plan: a look leaves a routine": (
            "run.intent.is_plan or not (tool and tool.concurrent)",
            "True",
        ),
        "plan: a cancelled step ends it": ("run.intent.id == step.plan_id", "False"),
        "plan: no remedy after a stop": (
            "if status := self._fatal_status(outcome):",
            "if status := None:",
        ),
        "plan: its requests end with it": (
            '   self._dispatcher.void_steps_of(run.intent.id, Rejection("stale", why))\n\n\n',
            "   pass\n\n\n",
        ),
        "plan: one for each body": ("if bodies & run.bodies or", "if"),
    },
    "plans/admission.py": {
        "plan: checked on paper": (
            "return check_on_paper(",
            "return (lambda p, *_, **__: CheckedPlan(p))(",
        ),
        "plan: a routine's calls are checked": (
            "_check_routines(plan.steps, book, gate, facts)",
            "pass",
        ),
    },
    "gate/busy.py": {
        "one exclusive call": ("if needs_body else", "if False else"),
        "concurrent calls share": ("if needs_body else", "if True else"),
    },
    "gate/calls.py": {
        "sent once": (
            "self._calls[intent.id] = SentCall(",
            "self._effects.add("
            "Dispatch(intent, body.instance_id, 1)); self._calls[intent.id] = SentCall(",
        ),
        "unknown stays busy": ("in calls if call.is_unknown)", "in calls if False)"),
        "unknown is stopped": ("if call.body.stoppable:\n", "if False:\n"),
        "one result": (
            "if not call.is_unknown:\n            self._effects",
            "if True:\n            self._effects",
        ),
        "call's deadline": ("elif now < call.deadline:", "elif True:"),
        "result's sender": (' or body not in ("", call.intent.target_body)', ""),
        "a quick call lasts": ("self.lasting[_kind_of(call.intent)] = call.intent", "pass"),
        "a body's stop is repeated": ("if now - sent_at >= _STOP_AGAIN_S:", "if False:"),
        "a confirmed stop ends": (
            "-> None:\n        self._body_stops.pop(body, None)",
            "-> None:\n        pass",
        ),
        "restart ends calls": ("self._lose(call, why, now)", "pass"),
    },
    "gate/rates.py": {
        "reload keeps rates": ("deque(own, maxlen", "deque((), maxlen"),
    },
    "deciding/task_queue.py": {
        "queue is in order": ("next(iter(self._waiting))", "next(reversed(self._waiting))"),
    },
    "deciding/dialogue.py": {
        "user is awaited": ("self.question is not None or self.held is not None", "False"),
        "user's yes is needed": ("if not approved:", "if False:"),
        "user's yes comes late": ("if now >= held.expires_at:", "if False:"),
        "user's reply comes late": (" or now >= question.expires_at:", ":"),
        "user's plan and a call": ("if self.held and body in self.held.bodies:", "if False:"),
        "user's plan and its body": ("if bodies.get(name) is not was]", "if False]"),
        "user's plan and an alarm": (
            "critical_kinds.difference(held.alarms_seen)",
            "critical_kinds & set()",
        ),
    },
    "state.py": {
        "state's age": ("age = now - self._sent_at", "age = 0"),
        "field's age": ("self._ages.get(name, 0) >", "0 >"),
        "field's limit": ("self._field_max_age_s.get(name, self._max_age_s)", "self._max_age_s"),
    },
    "world.py": {"restart drops state": (" or before.instance_id != body.instance_id", "")},
    "deciding/inbox.py": {
        "later repeats stay": ("if current.count > event.count:", "if False:"),
        "HIGH is urgent": ("(Priority.CRITICAL, Priority.HIGH)", "(Priority.CRITICAL,)"),
    },
    "deciding/track_record.py": {
        "only success is kept": ('worked = outcome.status == "succeeded"', "worked = True"),
        "an edit is not kept": ("if self._held.pop(intent.id, intent) != intent:", "if False:"),
    },
}


def mutated(source, old, new):
    assert source.count(old) == 1, f"{old!r} occurs {source.count(old)} times"
    return source.replace(old, new)


def failure(file="", old="", new=""):
    """What the machine objects to in a copy with that change, or ""."""
    with tempfile.TemporaryDirectory() as folder:
        for part in ("plexa_ros", "test"):
            shutil.copytree(ROOT / part, Path(folder, part))
        if file:
            path = Path(folder, "plexa_ros", "core", file)
            path.write_text(mutated(path.read_text(), old, new))
        environment = os.environ | {"PYTHONPATH": folder}
        command = [sys.executable, "-c", _WALK]
        run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.partition("\n")[0]


def main(word=""):
    chosen = {
        name: (file, *change)
        for file, mutations in MUTATIONS.items()
        for name, change in mutations.items()
        if word in name
    }
    survivors = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        unchanged = pool.submit(failure)
        failures = pool.map(lambda change: failure(*change), chosen.values())
        for name, why in zip(chosen, failures, strict=True):
            print(f"{name:28} {why[:130] or 'NOT NOTICED'}", flush=True)
            survivors += [name] * (not why)
    assert not unchanged.result(), f"it fails with nothing removed: {unchanged.result()}"
    print(f"Not noticed: {', '.join(survivors) or 'none'}")
    return bool(survivors)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
