"""Set-ups that run side by side and take turns, so that a slow moment falls on all of them."""

import json
import socket
from functools import cache
from statistics import median

from bench.support.rig import median_and_p99_ms

ROUNDS = 5
_PATIENCE_S = 120


def contestant(rig, function, *arguments):
    """Starts `function(address, *arguments)` in a process. The result has it play one round."""
    address = str(rig.folder / "rounds.socket")
    listener = rig.closing(socket.create_server(address, family=socket.AF_UNIX))
    listener.settimeout(_PATIENCE_S)
    process = rig.role(function, address, *arguments)

    @cache
    def link():
        connection = rig.closing(listener.accept()[0])
        connection.settimeout(_PATIENCE_S)
        return rig.closing(connection.makefile("rw"))

    def play():
        print(file=link(), flush=True)
        line = link().readline()
        assert line, process.output
        return json.loads(line)

    return play


def play_when_asked(address, one_round):
    """The contestant's side. `one_round` gives a list of times in seconds."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        link = connection.makefile("rw")
        while link.readline():
            print(json.dumps(one_round()), file=link, flush=True)


def interleaved(contestants):
    """The rounds of each, by name. A first round warms it up, and is left out."""
    played = [{name: play() for name, play in contestants.items()} for _ in range(1 + ROUNDS)]
    return {name: [each[name] for each in played[1:]] for name in contestants}


def report(name, rounds, baseline=None):
    """The time is the median of the rounds' medians, and the ratio the median of their ratios."""
    medians, p99 = [median(each) for each in rounds[name]], _p99_ms(rounds[name])
    line = f"{name:34} median {median(medians) * 1e3:6.2f} ms   p99 {p99:6.2f} ms"
    if baseline:
        ratios = [
            ours / median(theirs) for ours, theirs in zip(medians, rounds[baseline], strict=True)
        ]
        line += f"   {median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
        line += f" and {p99 / _p99_ms(rounds[baseline]):.2f}x of {baseline}"
    print(line, flush=True)


def _p99_ms(rounds):
    return median_and_p99_ms([seconds for each in rounds for seconds in each])[1]
