"""Tokens and money that a brain has used."""

import operator
from typing import NamedTuple


class Spending(NamedTuple):
    input_tokens: int = 0  # the cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    def plus(self, other: "Spending") -> "Spending":
        return Spending(*map(operator.add, self, other))

    def minus(self, other: "Spending") -> "Spending":
        return Spending(*map(operator.sub, self, other))


NOTHING_SPENT = Spending()
