"""A table is read by its labels, or refused."""

import json
import random
from collections import defaultdict, namedtuple
from fractions import Fraction
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from reddog_env import grade, q_values, solve
from reddog_env.games import make_game
from reddog_experiments.arguments import open_policy
from reddog_experiments.sheets import read_class

BANKROLL, SMALL = "RedDogBankroll-v0", {"chips": 8, "goal": 14, "hands": 2}
Q = np.array(solve().q_table, float)
FRAME = pd.DataFrame(Q)
SEEN = [3, 0, 7, 12, 1, 9, 5, 11, 2, 8, 4, 10, 6]
WORDS = ["none", "quarter", "half", "three quarters", "full"]
LONG = pd.DataFrame(
    [(a, s, Q[s, a]) for s in SEEN for a in (4, 0, 2, 1, 3)], columns=["action", "spread", "q"]
)
Place = namedtuple("Place", "hands_left spread chips")


def zeros():
    return np.zeros(5)


@pytest.mark.parametrize(
    "source",
    [
        FRAME.loc[SEEN],
        FRAME.rename(index=str).sort_index(),
        FRAME.iloc[:, ::-1],
        FRAME.loc[SEEN].T,
        FRAME.loc[SEEN].reset_index(),
        FRAME.loc[SEEN].rename_axis("Spread").T,
        FRAME.loc[SEEN].rename_axis("spread").reset_index(),
        FRAME.loc[SEEN].rename_axis("spread").reset_index().to_dict("list"),
        FRAME.loc[SEEN].rename_axis("spread").reset_index().to_dict("records"),
        FRAME.loc[SEEN].rename(columns=str).rename_axis("state").to_records(),
        FRAME.loc[SEEN].stack(),
        FRAME.loc[SEEN].rename_axis("spread").stack(),
        FRAME.loc[SEEN].to_dict(),
        FRAME.set_axis(WORDS, axis=1).iloc[:, ::-1].to_dict("index"),
        [row for _, row in FRAME.iloc[SEEN, ::-1].iterrows()],
        dict(FRAME.iloc[:, ::-1].iterrows()),
        LONG,
        LONG.assign(visits=3),
        LONG.set_index(["action", "spread"])["q"],
        LONG.pivot(index="spread", columns="action"),
        LONG.pivot(index="action", columns="spread", values="q"),
        pd.Series({s: Q[s] for s in SEEN}),
        defaultdict(zeros, {str(s): Q[s] for s in SEEN}),
        defaultdict(zeros, {**{s: Q[s] for s in range(1, 13)}, "terminal": zeros()}),
        defaultdict(float, {(s, a): Q[s, a] for s in range(1, 13) for a in range(5)}),
        {s: defaultdict(float, {a: q for a, q in enumerate(Q[s]) if q}) for s in SEEN},
        {**dict(enumerate(Q)), "note": zeros()},
    ],
)
def test_labelled_tables(source):
    result = grade(q_values(source))
    assert (result.regret, result.q_error) == (0, pytest.approx(0, abs=1e-12))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (defaultdict(zeros, {(s, 0): Q[s] for s in SEEN}), "keys that are no state"),
        (defaultdict(zeros, {f"gap {s}": Q[s] for s in SEEN}), "keys that are no state"),
        (defaultdict(zeros, {s + 1: Q[s] for s in SEEN}), "no state: 13"),
        (defaultdict(float, {(a, s): Q[s, a] for s in SEEN for a in range(5)}), "not this game's"),
        (defaultdict(float, {(s, a): 1 for s in SEEN for a in (0, 1)}), "actions or raises"),
        (defaultdict(float, dict(enumerate(Q[:, 0]))), "holds one number"),
        ({**dict(enumerate(Q)), "7": Q[0]}, "state 7 comes twice"),
        (FRAME.drop(columns=2), "no number for action 2"),
        (FRAME.set_axis(list("vwxyz"), axis=1), "names no action"),
        (LONG[1:].pivot(index="spread", columns="action"), "state 3 has NaN"),
        (FRAME.assign(visits=1), "'visits' names no action"),
        (LONG.rename(columns={"q": "visits"}), "visits"),
    ],
)
def test_labels_that_are_refused(source, message):
    with pytest.raises(ValueError, match=message):
        grade(q_values(source))


def test_labelled_actions():
    best = FRAME.loc[SEEN].idxmax(axis=1)
    for policy in (best, best.map(WORDS.__getitem__), best.rename_axis("spread").reset_index()):
        assert grade(policy).is_optimal
    with pytest.raises(ValueError, match=r"reddog_env\.table"):
        grade((best // 4).rename("raise"))


def workbook(rows, path="q.xlsx"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return Path(path)


@pytest.mark.parametrize(
    "save",
    [
        lambda: FRAME.set_axis(WORDS, axis=1).iloc[:, ::-1].to_csv("q.csv", index=False),
        lambda: FRAME.iloc[:, ::-1].to_csv("q.csv", index=False),
        lambda: FRAME.loc[SEEN].to_csv("q.csv", sep=";", decimal=","),
        lambda: FRAME.loc[SEEN].to_csv("q.csv", header=False),
        lambda: FRAME.T.to_csv("q.csv"),
        lambda: FRAME.iloc[:, ::-1].to_csv(
            "q.csv", header=["1", "3/4", "1/2", "1/4", "0"], index_label="spread"
        ),
        lambda: LONG.to_csv("q.csv"),
        lambda: LONG.assign(action=LONG.action / 4).to_csv(
            "q.csv", header=["raise", "spread", "value"], index=False
        ),
        lambda: LONG.to_excel("q.xlsx", index=False, startrow=2, startcol=1),
        lambda: LONG.to_json("q.json", orient="records", lines=True),
        lambda: np.save("q.npy", LONG.to_records(index=False)),
        lambda: Path("q.json").write_text(json.dumps({"q": {s: list(Q[s]) for s in SEEN}})),
        *(
            lambda orient=orient: FRAME.iloc[SEEN, ::-1].to_json("q.json", orient=orient)
            for orient in ("columns", "index", "split", "table")
        ),
    ],
)
def test_labelled_files(reddog, save):
    save()
    found = reddog("grade q.* --json").json
    assert (found["regret"], found["q_error"]) == (0, pytest.approx(0, abs=1e-9))


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda: FRAME.astype(object).replace(0, "n/a").to_csv("q.csv"), "row 2: the table holds"),
        (
            lambda: FRAME.iloc[SEEN, :4].add_prefix("a").to_csv("q.csv", index_label="spread"),
            "no number for action 4",
        ),
        (lambda: FRAME.iloc[SEEN, :4].to_csv("q.csv", header=False), "counts the rows"),
        (lambda: FRAME.iloc[:, :4].to_json("q.json", orient="index"), "no number for action 4"),
        (lambda: FRAME.iloc[:, ::-1].to_csv("q.csv", index_label="gap"), "'gap' names no action"),
        (
            lambda: FRAME.to_csv("q.csv", index_label="gap", header=["8", "6", "4", "2", "0"]),
            "row 1 holds neither known headings",
        ),
        (lambda: np.savez("q.npz", q=Q[SEEN], states=SEEN), "another order"),
    ],
)
def test_files_that_are_refused(reddog, save, message):
    save()
    outcome = reddog("grade q.*")
    assert outcome.status == 2
    assert message in " ".join(outcome.err.split())


def test_a_workbook_is_read_to_its_last_column(tmp_path):
    names = [f"Student {number}" for number in range(300)]
    rows = [["Spread", *names], *([spread, *[int(spread > 6)] * 300] for spread in range(1, 12))]
    assert [one.name for one in read_class(workbook(rows, tmp_path / "a.xlsx"))[0]] == names


def test_rows_beyond_the_limit_are_not_dropped_after_a_gap(tmp_path):
    rows = [["name", "spread", "raise"], ["A", "1+", "0"], *[[]] * 10_100, ["B", "1+", "1"]]
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, rows)))
    for path in (tmp_path / "a.csv", workbook(rows, tmp_path / "a.xlsx")):
        with pytest.raises(ValueError, match="limit of 10,000 rows"):
            read_class(path)


# Each spelling, and whether a table that uses it must be graded.
SPREAD_SPELLINGS = [
    *((spell, True) for spell in (int, str, float, np.int64, "Spread {}".format, "s{}".format)),
    (lambda s: s + 1, False),
    (lambda s: "seven" if s == 7 else s, False),
]
PLACE_SPELLINGS = [
    (lambda *state: state, True),
    (lambda *state: str(tuple(map(np.int64, state))), True),
    ("{}_{}_{}".format, True),
    ("chips={1}, hands_left={2}, spread={0}".format, True),
    (lambda s, c, h: (c, h, s), False),
    (lambda s, c, h: (s, h, c), False),
]
ACTION_SPELLINGS = [
    *((spell, True) for spell in (int, str, float, np.int8, "a{}".format, "Q({})".format)),
    (WORDS.__getitem__, True),
    (lambda a: a / 4, True),
    (lambda a: str(Fraction(a, 4)), True),
    (lambda a: f"raise {25 * a}%", True),
    (lambda a: a + 1, True),
    (lambda a: 10 * a, False),
    ("bcdef".__getitem__, False),
]


def as_cells(rows):
    return {(key, action): q for key, row in rows.items() for action, q in row.items()}


def as_wide(rows):
    return pd.DataFrame([{"state": key} | row for key, row in rows.items()])


def as_long(rows):
    cells = [(action, q, key) for (key, action), q in as_cells(rows).items()]
    return pd.DataFrame(cells, columns=["Action", "Q value", "State"])


def as_json(rows):
    text = {str(key): {str(a): q for a, q in row.items()} for key, row in rows.items()}
    Path("q.json").write_text(json.dumps(text))
    return "q.json"


HOLDERS = [
    dict,
    lambda rows: defaultdict(zeros, rows),
    as_cells,
    lambda rows: defaultdict(float, as_cells(rows)),
    as_wide,
    lambda rows: as_wide(rows).set_index("state").rename_axis(None),
    lambda rows: as_wide(rows).set_index("state").T,
    as_long,
    lambda rows: as_wide(rows).to_csv("q.csv", index=False) or "q.csv",
    lambda rows: as_long(rows).to_csv("q.csv", sep="\t") or "q.csv",
    as_json,
]


def shuffled(rng, items):
    return rng.sample(list(items), len(items))


@pytest.mark.parametrize(
    ("env_id", "options", "spellings", "trials"),
    [("RedDog-v0", {}, SPREAD_SPELLINGS, 300), (BANKROLL, SMALL, PLACE_SPELLINGS, 60)],
)
def test_any_order_and_spelling_is_refused_or_graded_as_the_clean_table(
    env_id, options, spellings, trials, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    rng, game = random.Random(0), make_game(env_id, **options)
    seen = game.state_of(solve(env_id, **options).observations)
    states = list(zip(*(seen[part].tolist() for part in game.features()), strict=True))
    # Random values, so that any two cells that changed places would change the figures.
    q = np.random.default_rng(0).normal(size=(*np.max(states, axis=0) + 1, 5))

    def figures(policy):
        result = grade(policy, env_id, **options)
        return [result.regret, result.critic_bias, result.critic_rmse, result.q_error]

    clean, refused, odd = figures(q_values(q)), 0, 0
    for _ in range(trials):
        (state_label, plain_state), (action_label, plain_action) = map(
            rng.choice, (spellings, ACTION_SPELLINGS)
        )
        rows = {
            state_label(*state): {action_label(a): q[state][a] for a in shuffled(rng, range(5))}
            for state in shuffled(rng, states)
        }
        held = rng.choice(HOLDERS)(rows)
        odd += not (plain_state and plain_action)
        try:
            found = figures(open_policy(held, game) if isinstance(held, str) else q_values(held))
        except ValueError:
            if plain_state and plain_action:
                raise
            refused += 1
        else:
            assert found == pytest.approx(clean)
    assert 0 < refused == odd < trials / 2


def test_a_bankrolls_parts_are_read_by_name():
    key = solve(BANKROLL, **SMALL)
    table = pd.DataFrame(key.observations).join(pd.DataFrame(key.q(key.observations)))
    indexed = table.set_index(list(Place._fields))
    named = {Place(*place): row for place, row in zip(indexed.index, indexed.values, strict=True)}
    for source in (table.iloc[::-1, ::-1], indexed, indexed.stack(), indexed.T, named):
        assert grade(q_values(source), BANKROLL, **SMALL).q_error == 0
