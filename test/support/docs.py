"""The examples in the docs. An example's first line is a comment with its file name."""

import re

from test.support.paths import ROOT


def examples(page):
    """Each one's text, by its file name."""
    found = re.findall(r"(?s)```\w+\n(# (\S+)\n.*?)```", (ROOT / page).read_text())
    return {name: text for text, name in found}


def save_example(page, name, folder):
    (folder / name).write_text(examples(page)[name])
    return folder / name


def save_examples(page, folder):
    return [save_example(page, name, folder) for name in examples(page)]
