"""The games that one page teaches."""

from dataclasses import dataclass
from typing import Any

from reddog_env.core import checks
from reddog_env.games import Bankroll, Hand

MAX_CHANCES = 140_000
"""The most (goal + 1) × (hands + 1). They take 750 kB, and the rest of a page takes under 250."""


@dataclass(frozen=True)
class Lesson:
    hand: Hand
    visit: Bankroll | None
    """The bankroll game, unless these rules make none."""
    why_no_visit: str = ""

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Lesson":
        allowed = dict.fromkeys([*Hand.option_names(), *Bankroll.option_names()])
        for name in options:
            checks.known("classroom option", name, allowed)
        hand = Hand(**_only(options, Hand.option_names()))
        try:
            visit = Bankroll(**_only(options, Bankroll.option_names()))
        except ValueError as error:
            if options.keys() - Hand.option_names():
                raise
            # No bankroll option was given, so leave that part out and keep the rest.
            return cls(hand, None, str(error))
        size = (visit.goal + 1) * (visit.hands + 1)
        if size > MAX_CHANCES:
            raise ValueError(
                f"goal={visit.goal} and hands={visit.hands} make a page over 1 MB: "
                f"(goal + 1) × (hands + 1) is {size:,}, and the most that fits is {MAX_CHANCES:,}"
            )
        return cls(hand, visit)

    @property
    def flags(self) -> list[str]:
        """What `reddog grade` must be told, to grade under these rules."""
        usual = Hand().options
        return [
            f"--{name.replace('_', '-')} {_as_typed(option)}"
            for name, option in self.hand.options.items()
            if option != usual[name]
        ]


def _only(options: dict[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: option for name, option in options.items() if name in names}


def _as_typed(option: object) -> str:
    if option is None:
        return "inf"
    return ",".join(map(str, option)) if isinstance(option, list) else str(option)
