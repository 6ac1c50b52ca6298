import traceback
from collections import Counter

import pytest


@pytest.fixture
def fuzz():
    """fuzz(check, inputs). `check` says whether the input was taken; some must be, and some not."""

    def run(check, inputs):
        taken, faults = Counter(), {}  # one for each line that fails
        for given in inputs:
            try:
                taken[check(given)] += 1
            except Exception as error:
                last = traceback.extract_tb(error.__traceback__)[-1]
                report = f"{given!a:.2000}\n{traceback.format_exc(-4)}"
                faults.setdefault((last.filename, last.lineno), report)
        print(f"{taken[True]} taken, {taken[False]} refused")
        if faults:
            pytest.fail("\n".join(faults.values()), pytrace=False)
        assert taken[True]
        assert taken[False]

    return run
