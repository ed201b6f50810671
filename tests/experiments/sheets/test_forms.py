import csv
import zipfile

import pytest

from reddog_experiments.sheets import read_class, read_table

SPREADS = range(1, 12)
FIRST_RAISE = {"Ann Lee": 7, "Bo Ng": 3}
RAISES = {name: {s: int(s >= first) for s in SPREADS} for name, first in FIRST_RAISE.items()}


def form(questions, cells=("{a}",), choices=("0", "1"), lead=None):
    """For each spread, columns headed `questions` that hold `cells`."""
    lead = lead or {"Email": "{first}@school.example", "What\u2019s your name?": "{first} {last}"}
    rows = [[*lead, *(one.format(s=s, id=s + 80) for s in SPREADS for one in questions)]]
    for name, raises in RAISES.items():
        first, last = name.split()
        rows.append([one.format(first=first, last=last) for one in lead.values()])
        rows[-1] += [one.format(s=s, a=choices[raises[s]]) for s in SPREADS for one in cells]
    return rows


@pytest.fixture
def save(tmp_path):
    def to_file(rows, name="class.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / name

    return to_file


def read(path):
    return {one.name: one.raises for one in read_class(path)[0]}


@pytest.mark.parametrize(
    "rows",
    [
        form(["The spread is {s}. How much do you raise?"], choices=("No raise", "Full raise")),
        form(["The spread is {s}. How much do you bet?"], choices=("No bet", "The whole pot")),
        form(["{id}: Spread {s}: call, or\nraise?", "1.0"], ["{a}", "1.0"], ("Call", "Raise")),
        form(["Pick a move for each gap [{s}]"], choices=("0 (don\u2019t raise)", "1 (full)")),
        form(["Hay {s} cartas entre las dos"]),
        form(["Spread {s}", "Spread {s} [Punkte]"], ["{a}", "1.00 / 1"]),
        form(["Points - Spread {s}", "Spread {s}"], ["1", "{a}"]),
        form(["Spread {s}"], lead={"Name": "", "Name2": "{first} {last}"}),
        form(["Spread {s}"], lead={"Name": "{first} {last}", "Your name": "{first}"}),
        form(["Raise at spread {s}?"], choices=("No", "Yes")),
        form(["Spread {s} pays 50% of the time. Your raise?"]),
        form(["Spread {s}: your raise (%)"], choices=("0", "100")),
        form(["Spread {s}"], lead={"Email": "{last}@x", "Name (first and last)": "{first} {last}"}),
        form(["Spread {s}"], lead={"Zeit": "9:00 AM", "Kurs": "B", "Wer?": "{first} {last}"}),
        form(["Spread {s}"], lead={"Surname": "{last}", "First name": "{first}"}),
    ],
)
def test_exports_give_the_same_class(save, rows):
    assert read(save(rows)) == RAISES


def test_shuffled_questions_keep_their_spreads(save):
    rows = form(["Question {s}", "Response {s}"], ["Spread {s}", "{a}"])
    rows[1][2:] = rows[1][-2:] + rows[1][2:-2]
    assert read(save(rows)) == RAISES


def test_a_quiz_may_ask_for_a_name_before_the_spreads(save):
    lead = {"First name": "{first}", "Last name": "{last}", "Question 12": "Your name"}
    lead |= {"Response 12": "{first}"}
    question = "The spread is {s}. How much do you raise?\n: No raise; Full raise"
    rows = form(["Question {s}", "Response {s}"], [question, "{a}"], lead=lead)
    rows[0][2:] = [f"{word} {n}" for n in range(1, 13) for word in ("Question", "Response")]
    assert read(save(rows)) == RAISES


def test_three_rows_of_headings_in_an_archive(save, tmp_path):
    rows = form(["Your move - Spread {s}"])
    table = save([form(["Q4_{s}"])[0], rows[0], ['{"ImportId":"x"}'] * 13, *rows[1:]])
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        archive.write(table, table.name)
    assert read(tmp_path / "class.zip") == RAISES


@pytest.mark.parametrize(
    ("rows", "cause", "flags"),
    [
        (form(["Spread {s}"], choices="12"), "choice numbers", "--choice 1=0 --choice 2=full"),
        (
            form(["Spread {s}"], lead={"Who": "{first} {last}", "Pet": "{last}'s cat"}),
            "--names",
            "--names who",
        ),
        (form(["Question {s}"]), "--answers", "--answers question"),
        (
            form(["Response {s}"], lead={"Name": "{first} {last}", "Started": "1 May 2026 9:00"}),
            "--answers",
            "--answers response",
        ),
        (form(["Old gap {s}", "New gap {s}"], ["1", "{a}"]), "could start", "--answers new"),
    ],
)
def test_doubt_is_refused_and_flags_settle_it(reddog, save, rows, cause, flags):
    save(form(["Spread {s}"]), "plain.csv")
    save(rows)
    refused = reddog("grade class.csv --json")
    assert (refused.status, refused.out) == (2, "")
    assert cause in " ".join(refused.err.split())
    assert reddog(f"grade class.csv --json {flags}").json == reddog("grade plain.csv --json").json


def test_the_reading_is_told_and_names_can_be_chosen(reddog, save):
    save(form(["Spread {s}"], choices=("Call", "Raise"), lead={"Time": "9", "Who": "{last}"}))
    outcome = reddog("grade class.csv --json --names who")
    assert [one["policy"] for one in outcome.json["grades"]] == ["Lee", "Ng"]
    for told in ('"Who"', '"Spread 1" to "Spread 11"', '"Call" = 0, "Raise" = 1'):
        assert told in outcome.err
    assert "no heading holds" in reddog("grade class.csv --names nobody").err


def test_no_address_is_shown(reddog, save, tmp_path):
    rows = form(["Spread {s}"], lead={"Email": "{first}@school.example"})
    save([*rows, ["cy@school.example"] * 12])
    save([["spread", "raise"], ["1+", 0]], "di@school.example.csv")
    outcome = reddog("grade class.csv di@school.example.csv --json --report r.html")
    assert (len(outcome.json["grades"]), len(outcome.json["errors"])) == (3, 1)
    assert "school" not in outcome.out + outcome.err + (tmp_path / "r.html").read_text()


def test_bets_and_the_pot(save):
    assert (
        read_table(save([["Spread", "Bet"], ["1-6", "pass"], ["7+", "Pot"]])) == RAISES["Ann Lee"]
    )


def test_a_number_and_its_label_must_agree(save):
    with pytest.raises(ValueError, match="no raise"):
        read_table(save([["Spread", "Raise"], ["1+", "1 (no raise)"]]))


def test_a_corrected_table_of_one_player_keeps_its_file_name(reddog, save):
    save([["Spread", "Raise"], ["1-6", "nein"], ["7+", "ja"]], "di.csv")
    [graded] = reddog("grade di.csv --json --choice nein=0 --choice ja=1").json["grades"]
    assert (graded["policy"], graded["regret"]) == ("di.csv", 0)


def test_bets_of_a_pot_are_not_ranked_as_red_dog(reddog, save):
    path = save(form(["Spread {s}: your bet"], choices=("No bet", "The whole pot")))
    refused = reddog(["grade", str(path)])
    assert (refused.status, "--env" in refused.err) == (2, True)
    assert reddog(["grade", str(path), "--env", "InBetween-v0"]).status == 0


def test_choices_numbered_from_0_are_refused(save):
    rows = form(["Spread {s}"])
    rows[1][-1] = "2"
    with pytest.raises(ValueError, match="choice numbers"):
        read(save(rows))


@pytest.mark.parametrize("address", ["{first}@gmail", "{first} @school.example"])
def test_a_mistyped_address_is_hidden_too(save, address):
    assert not any("@" in name for name in read(save(form(["Spread {s}"], lead={"Name": address}))))


@pytest.mark.parametrize(
    ("question", "no_raise", "full"),
    [
        ("Pass at spread {s}?", "yes", "no"),
        ("Call at spread {s}?", "1", "0"),
        ("Spread {s}: would you not raise?", "yes", "no"),
        ("Spread {s}: call or raise?", "y", "n"),
        ("Spread {s}", "false", "true"),
    ],
)
def test_yes_needs_a_question_that_asks_whether_to_raise(reddog, save, question, no_raise, full):
    save(form(["Spread {s}"]), "plain.csv")
    save(form([question], choices=(no_raise, full)))
    refused = reddog("grade class.csv --json")
    assert (refused.status, refused.json["grades"], "--choice" in refused.err) == (2, [], True)
    settled = reddog(f"grade class.csv --json --choice {no_raise}=none --choice {full}=full")
    assert settled.json == reddog("grade plain.csv --json").json


def test_a_class_that_only_answers_1_must_say_what_it_means(reddog, save):
    save(form(["Spread {s}"], choices="11"))
    assert "choice numbers" in reddog("grade class.csv").err
    first, _ = reddog("grade class.csv --json --choice 1=none").json["grades"]
    assert first["value"] == reddog("grade never --json").json["value"]


def test_names_are_kept_as_typed(save):
    rows = form(["Spread {s}"], lead={"Name": ""})
    rows[1][0], rows[2][0] = typed = ["'Ana O\u2019Neil\u2013Ko", "山田\u3000太郎²"]
    assert list(read(save(rows))) == typed


def test_a_guessed_encoding_is_told_and_can_be_corrected(reddog, tmp_path):
    (tmp_path / "class.csv").write_text("Name,1-6,7+\nDvořák,0,1\nBo,1,1", encoding="cp1250")
    assert "encoding (--encoding): cp1252" in reddog("grade class.csv").err
    corrected = reddog("grade class.csv --json --encoding cp1250")
    assert [one["policy"] for one in corrected.json["grades"]] == ["Dvořák", "Bo"]
    assert "cannot be read as klingon" in reddog("grade class.csv --encoding klingon").err
