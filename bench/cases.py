"""The time of `plexa test` on few cases and on many, against parsing their YAML and nothing else.

scripts/env python -m bench.cases
"""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from test.cli.testing.workshop import SPACE, TRUTHS, cases_text

CASES_IN_A_FILE = 1000
PARSE = """
import pathlib, sys, ruamel.yaml
for path in pathlib.Path(sys.argv[1]).iterdir():
    ruamel.yaml.YAML(typ="safe", pure=True).load(path)
"""


def cpu_seconds(*words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    print("CPU time of the whole command, with a JUnit report")
    kinds = [f"{call}, expect: {fate}" for call, fate in TRUTHS]
    for count in (10, 1000, 10_000):
        with TemporaryDirectory() as name:
            space, folder = Path(name, "workshop.yaml"), Path(name, "cases")
            space.write_text(SPACE)
            folder.mkdir()
            cases = [kinds[number % len(kinds)] for number in range(count)]
            for at in range(0, count, CASES_IN_A_FILE):
                (folder / f"{at}.yaml").write_text(cases_text(*cases[at : at + CASES_IN_A_FILE]))
            options = ("--config", space, "--junit", Path(name, "report.xml"))
            ours = cpu_seconds("-m", "plexa_ros", "test", folder, *options)
            bare = cpu_seconds("-c", PARSE, folder)
        print(f"{count:>6} cases {ours:6.2f} s, parsing alone {bare:6.2f} s, {ours / bare:.1f}x")


if __name__ == "__main__":
    main()
