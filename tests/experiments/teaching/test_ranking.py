import re

import pytest

import truth
from snippets import ROOT

WIDE = "Time,Your name,Raise at spread 1-6?,Spread 7+\n9:00,Ann,0,1\n9:01,Bo,yes,full\n"


@pytest.fixture
def grade(reddog, tmp_path):
    def sheet(contents, flags="--json"):
        (tmp_path / "class.csv").write_text(contents)
        return reddog(f"grade class.csv {flags}")

    return sheet


def names(outcome, kind="grades"):
    return [one["policy"] for one in outcome.json[kind]]


@pytest.mark.parametrize(
    "contents",
    [
        WIDE,
        WIDE + ",Average,0.5,1\n",
        "Student;1-6;7+\nBo;1;1\nAnn;0;1",
        "Period 3\nSpread,Bo,Ann\n1-6,Raise,Call\n7+,Raise,Raise",
        ",Bo,Ann\nSpread 1-6,1,0\nSpread 7+,1,1",
        "raise,name,spread\n1,Bo,1-6\n0,Ann,1-6\n1,Bo,7+\n1,Ann,7+",
        "name,spread,raise\nBo,1+,1\nAnn,1-6,0\nann,7+,1",
        '{"Bo": {"1-6": 1, "7+": 1}, "Ann": {"1-6": 0, "7+": 1}}',
        '[{"name": "Bo", "1-6": 1, "7+": 1}, {"name": "Ann", "1-6": 0, "7+": 1}]',
    ],
)
def test_every_layout_gives_the_same_class(grade, reddog, contents):
    outcome = grade(contents)
    assert (outcome.status, names(outcome)) == (0, ["Ann", "Bo"])
    values = [one["value"] for one in outcome.json["grades"]]
    assert values == pytest.approx(
        [truth.best_value(1), reddog("grade always --json").json["value"]]
    )


@pytest.mark.parametrize(
    ("cells", "remedy"), [("0,", "write 0"), ("0,4", "actions 0 to 4"), ("0,0,5", "decimal comma")]
)
def test_a_bad_row_is_named_and_the_rest_are_ranked(grade, cells, remedy):
    outcome = grade(f"{WIDE}9:02,Cy,{cells}\n")
    assert (outcome.status, names(outcome), names(outcome, "errors")) == (2, ["Ann", "Bo"], ["Cy"])
    assert re.search(f"Cy: row 4.*{remedy}", outcome.err)


@pytest.mark.parametrize(
    "contents", ["Spread,Ann,Bo\n1-6,0,1,0\n7+,1,1,", "Spread,Ann,Bo,Notes\n1-6,0,1,0,\n7+,1,1,"]
)
def test_a_cell_that_shifts_other_students_answers_stops_them_all(grade, contents):
    outcome = grade(contents)
    assert (outcome.status, outcome.out) == (2, "")


@pytest.mark.parametrize(
    ("contents", "places"),
    [
        (WIDE.replace("Bo", "Ann"), ("row 2", "row 3")),
        ("Spread,Ann,Ann\n1-6,0,1\n7+,1,1", ("column 2", "column 3")),
        ("name,spread,raise\nAnn,1-6,0\nAnn,7+,1\nAnn,1-6,1\nAnn,7+,1", ("row 2", "row 4")),
    ],
)
def test_two_students_of_one_name(grade, contents, places):
    assert names(grade(contents)) == [f"Ann ({place})" for place in places]


def test_the_manuals_in_between_form_offers_the_best_bets(grade, reddog):
    manual = (ROOT / "docs/classroom.md").read_text("utf-8")
    question, *choices = re.findall(r"`([^`]+)`", manual.split("For In-Between, ask")[1])[:12]
    best = reddog("grade optimal --env InBetween-v0 --json").json["spreads"]
    rows = [
        ["Your name", *(question.replace("1", str(row["spread"])) for row in best)],
        ["Best", *(choices[round(10 * row["chosen"])] for row in best)],
        *([f"Always {choice}", *[choice] * 11] for choice in choices),
    ]
    outcome = grade("\n".join(map(",".join, rows)), "--env InBetween-v0 --json")
    first, second, *_ = outcome.json["grades"]
    assert (outcome.status, first["policy"], first["regret"]) == (0, "Best", 0)
    assert second["regret"] > 0


def test_files_of_one_name_are_all_ranked(reddog, tmp_path):
    for file, name in {"a.csv": "Student", "b.csv": "Student", "Student.csv": ""}.items():
        (tmp_path / file).write_text(f"name,spread,raise\n{name},1+,0")
    outcome = reddog("grade a.csv b.csv Student.csv --json --report r.html")
    assert names(outcome) == ["Student (a.csv)", "Student (b.csv)", "Student (Student.csv)"]


def test_the_report(grade, tmp_path):
    sheet, page = WIDE.replace("Bo", "<b>Zed") + "9:02,Cyril,,\n", tmp_path / "r.html"
    assert "-0.03155" in grade(sheet, "--report r.html").out
    first = page.read_text()
    assert ("&lt;b&gt;Zed" in first, "<b>Zed" in first) == (True, False)
    assert (first.count("<td>1 of 2"), first.count("<td>0 of 2")) == (6, 5)
    # Always raising loses about 18 antes more in 100 hands, so luck seldom hides it.
    assert int(re.search(r"In (\d+)% of", first)[1]) < 35
    grade(sheet, "--report r.html --force")
    assert page.read_text() == first
    grade(sheet, "--report r.html --hide-names --force")
    assert not re.search("Ann|Zed|Cyril", page.read_text())


def test_the_report_replaces_no_other_file(grade, tmp_path):
    assert grade(WIDE, "--report class.csv").status == 2
    assert (tmp_path / "class.csv").read_text() == WIDE


def test_regret_has_one_format(reddog, tmp_path):
    regret = reddog("grade never --json").json["regret"]
    ranked = reddog("grade never seven --report r.html").out
    for shown in (reddog("grade never").out, ranked, (tmp_path / "r.html").read_text()):
        assert f"{regret:.5f}" in shown
        assert f"{regret:.2%}" not in shown
