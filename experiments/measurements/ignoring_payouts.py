"""The least regret on 200 unseen bankroll paytables, for a policy that does not see the payouts.

A win shows that spread's payout in the chips. So the policy here remembers every win, and even
knows which paytables are in use. Backward induction over the paytables that are still possible
gives its exact value, which no policy that ignores the payouts can beat.
"""

from functools import cache
from typing import cast

import numpy as np
from numpy.typing import NDArray

import reddog_env
from reddog_env import BankrollKey
from reddog_env.games import BankrollPaytables

WIN = 1
"""A key lists a spread's loss, and then its win."""


def least_regret(**options: int) -> float:
    key = reddog_env.solve("RedDogBankrollPaytables-v0", **options)
    game = cast(BankrollPaytables, key.game)
    spread_chances = [float(one.probability) for one in reddog_env.solve().odds]
    keys = [cast(BankrollKey, key.key_for(number)) for number in game.paytable_numbers]

    @cache
    def goal_chances(possible: tuple[int, ...]) -> NDArray[np.float64]:
        """By hands left and chips, while the paytable may be any of `possible`."""
        first = keys[possible[0]]
        q, uninformative = np.zeros(first.q_table.shape), first.outcome_chances.copy()
        for spread, payouts in enumerate(game.all_payouts[list(possible)].T, 1):
            if np.ptp(payouts) == 0:
                continue
            uninformative[WIN, :, spread] = 0
            for payout in np.unique(payouts):
                rest = tuple(np.compress(payouts == payout, possible).tolist())
                chance = first.outcome_chances[WIN, 0, spread] * len(rest) / len(possible)
                chips = keys[rest[0]].next_chips[WIN, :, spread]
                q[1:, :, spread] += chance * goal_chances(rest)[:-1, chips]
        best: NDArray[np.float64] = first.chances.copy()  # Its row for no hands left is right.
        for left in range(1, game.hands + 1):
            q[left] += (uninformative * best[left - 1][first.next_chips]).sum(axis=0)
            best[left] = q[left].max(axis=-1) @ spread_chances
        return best

    return float(key.value - goal_chances(tuple(range(len(keys))))[game.hands, game.chips])


if __name__ == "__main__":
    print(f"Without the payouts, regret is at least {least_regret(first_paytable=10_000):.5f}")
