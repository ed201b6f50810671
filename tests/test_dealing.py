"""The quick ways from a seed to a deal, against the slow and plain ones."""

from bisect import bisect
from itertools import accumulate, product

import numpy as np
import pytest

from reddog_env.dealing import shuffle


@pytest.mark.parametrize("decks", [1, 2, 6, 1000, None])
def test_each_deal_takes_its_exact_share_of_the_numbers(decks):
    ways = [
        4 * decks * (4 * decks - (b == a)) * (4 * decks - (c == a) - (c == b)) if decks else 1
        for a, b, c in product(range(13), repeat=3)
    ]
    total = sum(ways)
    bounds = [running * 2**48 // total for running in accumulate(ways)]
    edges = [*bounds, *range(0, 2**48, 2**35)]
    numbers = [(edge + offset) % 2**48 for edge in edges for offset in (-1, 0, 1)]
    deals = shuffle(decks).deals(np.array(numbers, np.uint64))
    assert deals.tolist() == [bisect(bounds, number) for number in numbers]
