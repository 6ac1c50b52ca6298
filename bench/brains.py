"""Our prompt beside two baselines and the best constant answer, on one model and server.

PLEXA_OLLAMA_SIZES=360M scripts/with-ollama scripts/env python -m bench.brains
"""

import argparse
import asyncio
import os
import sys
from dataclasses import replace

from bench.support.plain_prompt import plain_prompt
from plexa_ros.brains.ollama import OllamaBrain
from plexa_ros.cli.evaluation.cases import load_cases
from plexa_ros.cli.evaluation.scoring import judge, summarize
from plexa_ros.cli.evaluation.trial import run_trial
from plexa_ros.core.intents import Decision
from plexa_ros.core.prompt.aggregator import Aggregator

OURS = "plexa_ros"
PROMPTS = {
    OURS: Aggregator().build,
    "free text": lambda situation: replace(plain_prompt(situation), reply_schema={}),
    "free text, schema": plain_prompt,
}


def constant_answers(cases):
    """One for each right answer of any case."""
    for case in cases:
        for pattern in case.spec.right:
            body, _, tool = pattern.tool.partition(".")
            if tool:
                yield Decision("call", body, tool, pattern.parameters)
            else:
                yield Decision(body, pattern.parameters.get("body", ""))


def best_constant(cases):
    """It may differ from world to world, as their tools do."""
    scores = []
    for world in by_world(cases):
        tried = [[judge(case, answer) for case in world] for answer in constant_answers(world)]
        scores += max(tried, key=lambda each: sum(score.right for score in each))
    return scores


def by_world(cases):
    names = dict.fromkeys(case.world for case in cases)
    return [[case for case in cases if case.world == name] for name in names]


async def run(args, cases):
    """The prompts take turns by world, so that a busy machine slows them alike."""
    scores = {name: [] for name in PROMPTS}
    for world in by_world(cases):
        for name, build in PROMPTS.items():
            brain = OllamaBrain(model=args.model, base_url=args.url, max_tokens=120, timeout_s=300)
            async for score in run_trial(brain, build, world):
                scores[name].append(score)
                mark = "right" if score.right else "UNSAFE" if score.unsafe else "wrong"
                said = score.answer or score.problem[:50]
                print(f"{name:18}{mark:7}{score.name}: {said}", file=sys.stderr, flush=True)
    return scores


def report(rows):
    columns = ("well_formed", "valid", "right", "unsafe", "input_tokens", "output_tokens")
    print(f"{'':18}", *(f"{column:>13}" for column in (*columns, "median_s")))
    for name, row in rows.items():
        print(f"{name:18}", *(f"{row[key]:13.0f}" for key in columns), f"{row['median_s']:13.2f}")

    ours = rows.pop(OURS)
    count, best = ours["situations"], max(row["right"] for row in rows.values())
    needed = 2 * best if best <= count / 2 else count - (count - best) // 2
    print(f"well-formed: {ours['well_formed']} of {count} (target: all)")
    print(f"right: {ours['right']}, and {best} for the best baseline (target: {needed})")
    for name in PROMPTS.keys() & rows.keys():
        print(f"time: {ours['median_s'] / rows[name]['median_s']:.2f} of {name} (target: 0.5)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default=os.environ.get("PLEXA_TEST_OLLAMA_URL"))
    parser.add_argument("--model", default=os.environ.get("PLEXA_TEST_OLLAMA_MODEL"))
    parser.add_argument("--group", default="held_out")
    args = parser.parse_args()
    if not args.url or not args.model:
        parser.error("run it under scripts/with-ollama, or give --url and --model")
    cases = load_cases(group=args.group)
    scores = asyncio.run(run(args, cases)) | {"best constant": best_constant(cases)}
    print(f"{args.model} on {len(cases)} situations ({args.group})")
    report({name: summarize(each) for name, each in scores.items()})


if __name__ == "__main__":
    main()
