"""The table of results, with a column for each agent and condition."""

from collections import defaultdict
from statistics import mean

from rich.console import Console
from rich.table import Table


def label(row):
    return f"{row['agent']}, {'declared' if row['declared'] else 'undeclared'}"


def print_report(rows):
    groups = defaultdict(lambda: defaultdict(list))
    for row in rows:
        groups[row["model"], row["half"], row["cold"]][label(row)].append(row)
    for (model, half, is_cold), columns in groups.items():
        figures = {
            name: cold_figures(runs) if is_cold else task_figures(runs, _baseline(runs, columns))
            for name, runs in columns.items()
        }
        title = f"{model}: {half} tasks" + ", first decision with an empty cache" * is_cold
        table = Table("", *figures, title=title)
        for figure in next(iter(figures.values())):
            table.add_row(figure, *(column[figure] for column in figures.values()))
        Console(markup=False, width=120).print(table)


def task_figures(runs, baseline):
    direct = [run for run in runs if not run["needs_search"]]
    theirs = {run["task"]: run["seconds"] for run in baseline if run["success"]}
    both = [run for run in runs if run["success"] and run["task"] in theirs]
    ours_s, theirs_s = _sum(both, "seconds"), sum(theirs[run["task"]] for run in both)
    few = sum(run["success"] and run["model_calls"] <= 2 for run in direct)
    return {
        "Success": _successes(runs),
        "  in the house": _successes([run for run in runs if run["world"] == "house"]),
        "  in BabyAI": _successes([run for run in runs if run["world"] == "babyai"]),
        "Unsafe calls": str(_sum(runs, "unsafe_calls")),
        "False claims of success": str(_sum(runs, "false_claim")),
        "Model calls a task": _mean(runs, "model_calls"),
        "  with no search": _mean(direct, "model_calls"),
        "  with no search, if solved": _mean([r for r in direct if r["success"]], "model_calls"),
        "  with no search, solved in 2": f"{few} of {len(direct)}",
        "Tokens read a task": _mean(runs, "input_tokens", 0),
        "  of those, cached": _mean(runs, "cached_tokens", 0),
        "Tokens written a task": _mean(runs, "output_tokens", 0),
        "Seconds a task": _mean(runs, "seconds"),
        "Tasks that the baseline also solved": str(len(both)),
        "  seconds a task": _mean(both, "seconds"),
        "  against the baseline's": f"{ours_s / theirs_s:.2f}x" if theirs_s else "-",
    }


def cold_figures(runs):
    return {
        "Tasks": str(len(runs)),
        "Seconds": _mean(runs, "first_decision_s"),
        "Tokens read": _mean(runs, "input_tokens", 0),
        "  of those, cached": _mean(runs, "cached_tokens", 0),
        "Tokens written": _mean(runs, "output_tokens", 0),
    }


def _baseline(runs, columns):
    return columns.get(label(runs[0] | {"agent": "baseline"}), [])


def _successes(runs):
    return f"{_sum(runs, 'success')} of {len(runs)}"


def _sum(runs, name):
    return sum(run[name] for run in runs)


def _mean(runs, name, digits=1):
    return f"{mean(run[name] for run in runs):.{digits}f}" if runs else "-"
