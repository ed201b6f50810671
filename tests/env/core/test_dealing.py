"""The quick ways from a seed to a deal, against the slow and plain ones."""

from bisect import bisect
from itertools import accumulate

import numpy as np
import pytest

import truth
from reddog_env.core.arrays import ALL, look_up
from reddog_env.core.dealing import shuffle
from reddog_env.core.streams import Stream, Streams


@pytest.mark.parametrize("decks", [1, 2, 6, 1000, None])
def test_each_deal_takes_its_exact_share_of_the_numbers(decks):
    chances = [chance for _, chance in sorted(truth.triples(decks).items())]
    bounds = [int(running * 2**48) for running in accumulate(chances)]
    edges = [*bounds, *range(0, 2**48, 2**35)]
    numbers = [(edge + offset) % 2**48 for edge in edges for offset in (-1, 0, 1)]
    deals = shuffle(decks).deals(np.array(numbers, np.uint64))
    assert deals.tolist() == [bisect(bounds, number) for number in numbers]


def mix(counter):
    counter = (counter ^ counter >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    return (counter ^ counter >> 27) * 0x94D049BB133111EB % 2**64


def splitmix(seed):
    counter = mix(seed)
    while True:
        counter = (counter + 0x9E3779B97F4A7C15) % 2**64
        yield mix(counter) >> 16


def test_splitmix64s_published_test_vector():
    """From the state 1234567, as in Rosetta Code's task for SplitMix64."""
    published = [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
        16408922859458223821,
    ]
    # A stream's state is the hash of its seed, and it leaves out the last `x ^= x >> 31`.
    seed = unshift(1234567 * pow(0x94D049BB133111EB, -1, 2**64) % 2**64, 27)
    seed = unshift(seed * pow(0xBF58476D1CE4E5B9, -1, 2**64) % 2**64, 30)
    expected = [unshift(number, 31) >> 16 for number in published]
    one, many = Stream(seed), Streams(np.array([seed], np.uint64))
    assert one.refill()[::-1][:5] == expected
    assert [many.next(ALL).item() for _ in published] == expected


def unshift(number, by):
    """Undo `x ^= x >> by`, for a shift of at least a third of the 64 bits."""
    return number ^ number >> by ^ number >> 2 * by


def test_a_look_up_past_the_end_raises():
    with pytest.raises(IndexError):
        look_up(np.arange(3), np.array([3]))


@pytest.mark.parametrize("size", [3, 300])
@pytest.mark.parametrize("together", [0, 1, 8, 31, 32, 33, 70])
def test_a_table_keeps_its_own_numbers_whatever_the_others_do(size, together):
    streams = Streams(np.arange(size, dtype=np.uint64))
    plain = [splitmix(seed) for seed in range(size)]

    def draw(rows, times):
        for _ in range(times):
            expected = [next(plain[row]) for row in np.arange(size)[rows]]
            assert streams.next(rows).tolist() == expected

    draw(ALL, together)
    streams.seed(np.array([1]), np.array([2**64 - 1], np.uint64))
    plain[1] = splitmix(2**64 - 1)
    draw(ALL, together)
    draw(np.array([0, 2]), 2)
    draw(ALL, 2)
