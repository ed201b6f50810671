"""Each student's work is found in a download, and read in the same way on every Python."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest

from reddog_experiments.teaching.homework.marker import downloads
from reddog_experiments.teaching.homework.marker.assignment import UnmarkableError
from reddog_experiments.teaching.homework.marker.parts import ASSIGNMENTS
from reddog_experiments.teaching.homework.marker.source import fingerprint

HELPER = b"def plot(): ..."


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def work(label):
    return f"def train(): return {label!r}".encode()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return file.getvalue()


def submissions(*paths):
    return downloads.submissions_in(list(map(Path, paths)), ASSIGNMENTS["q-learning"])


def found(*paths):
    """Each student's first source, or else the reason why there is none."""
    rows = submissions(*paths)
    assert len({row.student.name for row in rows}) == len(rows)
    return {row.student.name: row.reason or next(iter(row.sources)) for row in rows}


OWN_ZIP = zipped(
    {
        "hw/q_learning.py": work("c"),
        "hw/old.py": work("old"),
        "__MACOSX/hw/._q_learning.py": b"\0",
        "hw/venv/lib/q_learning.py": b"",
    }
)
CANVAS = {
    "a_11_901_q_learning.py": work("a"),
    "a_11_902_helper.py": HELPER,
    "b_LATE_12_903_my_work-1.py": work("b"),
    "b_LATE_12_904_plots.py": HELPER,
    "c_13_905_homework.zip": OWN_ZIP,
    "d_14_906_q_learning.ipynb": b"{}",
    "e_15_907_report.pdf": b"%PDF",
    "f_16_908_homework.zip": OWN_ZIP[:50],
    "g_17_text.html": b"<p>Sorry</p>",
}
MOODLE = {
    "a_11_assignsubmission_file_/q_learning.py": work("a"),
    "a_11_assignsubmission_file_/run_1_2_helper.py": HELPER,
    "a_11_assignsubmission_onlinetext_/onlinetext.html": b"<p>Done</p>",
    "b_12_assignsubmission_file_my_work.py": work("b"),
    "b_12_assignsubmission_file_plots.py": HELPER,
    "c_13_assignsubmission_file/homework.ZIP": OWN_ZIP,
    "d_14_assignsubmission_file/q_learning.ipynb": b"{}",
    "e_15_assignsubmission_file/report.pdf": b"%PDF",
    "f_16_assignsubmission_file/homework.zip": OWN_ZIP[:50],
    "g_17_assignsubmission_file/": b"",
}
BY_HAND = {
    "a/q_learning.py": work("a"),
    "a/helper.py": HELPER,
    "b.py.txt": work("b"),
    "c.zip": OWN_ZIP,
    "d.ipynb": b"{}",
    "e.pdf": b"%PDF",
    "f.zip": OWN_ZIP[:50],
    "g/": b"",
    "marks.csv": b"",
    ".DS_Store": b"",
}


@pytest.mark.parametrize("wrapper", ["", "Homework 1/"])
@pytest.mark.parametrize("given", ["downloads/class.zip", "downloads", "unzipped"])
@pytest.mark.parametrize("members", [CANVAS, MOODLE, BY_HAND], ids=["Canvas", "Moodle", "by hand"])
def test_every_student_gets_one_row(members, given, wrapper):
    Path("downloads").mkdir()
    wrapped = {wrapper + name: contents for name, contents in members.items()}
    Path("downloads/class.zip").write_bytes(zipped(wrapped))
    shutil.unpack_archive("downloads/class.zip", "unzipped")
    rows = found(given)
    assert list(rows) == list("abcdefg")
    assert [rows[name] for name in "abc"] == [work(name) for name in "abc"]
    reasons = {"d": "notebook", "e": "report.pdf|e.pdf", "f": "cannot be opened", "g": "no .py"}
    for name, reason in reasons.items():
        assert any(one in rows[name] for one in reason.split("|")), rows[name]


def test_namesakes_keep_their_own_rows():
    Path("class.zip").write_bytes(zipped({"a_1_8_q.py": work("1"), "a_2_9_q.py": work("2")}))
    assert found("class.zip") == {"a (1)": work("1"), "a (2)": work("2")}
    Path("b.py").write_bytes(work("1"))
    Path("b.py.txt").write_bytes(work("2"))
    assert found("b.py", "b.py.txt") == {"b (b.py)": work("1"), "b (b.py.txt)": work("2")}


def test_a_course_sites_ids_join_a_students_work_across_downloads():
    first = {"a_101_900_q.py": work("1"), "team_1_102_901_q.py": work("team")}
    Path("first.zip").write_bytes(zipped(first))
    Path("again.zip").write_bytes(zipped({"a_LATE_101_902_q.py": work("2")}))
    assert {row.student: set(row.sources) for row in submissions("first.zip", "again.zip")} == {
        ("a", "101"): {work("1"), work("2")},
        ("team_1", "102"): {work("team")},
    }


@pytest.mark.parametrize("given", ["class", "class.zip"])
@pytest.mark.parametrize(
    "pattern",
    [
        "STAT_101_2026000{number}_odds",
        "STAT_10{section}_2026000{number}_odds",
        "hw_1_2026_student{number}",
        "hw_10{section}_2026_student{number}",
    ],
)
def test_names_that_only_resemble_canvass_are_separate_students(pattern, given):
    works = {pattern.format(number=n, section=n % 2): work(n) for n in range(4)}
    Path("class.zip").write_bytes(zipped({f"{name}.py": code for name, code in works.items()}))
    shutil.unpack_archive("class.zip", "class")
    assert found(given) == works


@pytest.mark.parametrize("given", ["class", "class.zip"])
@pytest.mark.parametrize("pattern", ["{}_2026000{}_odds", "{}_2026_student{}"])
@pytest.mark.parametrize(
    ("suffix", "contents"),
    [(".py", work("a")), (".zip", OWN_ZIP), (".ipynb", b"{}")],
    ids=["code", "zips", "notebooks"],
)
def test_the_students_of_several_courses_are_not_merged(pattern, given, suffix, contents):
    names = [pattern.format(("stat_101", "math_201")[n % 2], n) for n in range(6)]
    Path("class.zip").write_bytes(zipped({name + suffix: contents for name in names}))
    shutil.unpack_archive("class.zip", "class")
    assert list(found(given)) == sorted(names)


def test_a_class_that_hands_in_two_solutions_and_helpers_has_a_row_each():
    files = {"one.py": work(1), "two.py": work(2), "plots.py": HELPER, "q.ipynb": b"{}"}
    members = {f"{who}_9_{name}": code for who in ("a_1", "b_2") for name, code in files.items()}
    Path("class.zip").write_bytes(zipped(members))
    assert list(found("class.zip")) == ["a", "b"]


def test_one_students_zip_or_folder_is_one_student():
    Path("c.zip").write_bytes(OWN_ZIP)
    shutil.unpack_archive("c.zip", "class/c")
    shutil.unpack_archive("c.zip", "c_1_assignsubmission_file")
    for given in ("c.zip", "class", "c_1_assignsubmission_file"):
        assert found(given) == {"c": work("c")}


def test_two_solutions_in_a_students_zip_are_one_student():
    Path("a.zip").write_bytes(zipped({"one.py": work("1"), "two.py": work("2")}))
    Path("b.py").write_bytes(work("b"))
    assert list(found("a.zip", "b.py")) == ["a", "b"]


def test_a_name_in_utf8_is_read_though_the_zip_does_not_say_so():
    contents = zipped({"xx_1_assignsubmission_file/q.py": work("a")})
    Path("class.zip").write_bytes(contents.replace(b"xx_1", "é_1".encode()))
    assert found("class.zip") == {"é": work("a")}


def test_the_limits_on_a_students_zip(monkeypatch):
    monkeypatch.setattr(downloads, "ZIP_FILES", 200)
    members = {
        "large_1_1_a.zip": zipped({"q_learning.py": bytes(2**21)}),
        "many_2_2_a.zip": zipped({f"{n}.txt": b"" for n in range(201)}),
        "code_3_3_a.zip": zipped({f"{n}.py": b"" for n in range(101)}),
        "deep_4_4_a.zip": zipped({"inner.zip": OWN_ZIP}),
        "versions_6_6_a.zip": zipped({f"{n}.py": work(n) for n in range(11)}),
        "climbs_5_5_a.zip": zipped({"../../q_learning.py": work("a")}),
    }
    Path("class.zip").write_bytes(zipped(members))
    rows = found("class.zip")
    assert rows.pop("climbs") == work("a")
    reasons = {"large": "1 MB", "many": "200 files", "code": "100 .py", "deep": "inner.zip"}
    reasons["versions"] = "over 10 versions"
    assert {name: reasons[name] in rows[name] for name in rows} == dict.fromkeys(reasons, True)


def test_a_damaged_download_is_no_students_zero():
    damaged = bytearray(zipped(CANVAS))
    damaged[60] ^= 0xFF
    Path("class.zip").write_bytes(damaged)
    with pytest.raises(ValueError, match=r"in class\.zip cannot be read"):
        found("class.zip")
    Path("class.zip").write_bytes(damaged[:-100])
    with pytest.raises(ValueError, match=r"class\.zip cannot be opened"):
        found("class.zip")


def test_the_fingerprint_is_the_same_on_every_python():
    """`ast.unparse` brackets this tuple on 3.10 alone, and 3.12 parses f-strings differently."""
    code = b"a, b = f'{c:{d}}e'"
    assert fingerprint(code) == (
        "ModuleAssignTupleNameaStoreNamebStoreStore"
        "FormattedValueNamecLoad-1FormattedValueNamedLoad-1e"
    )
    assert fingerprint(b'\xef\xbb\xbf# Mine.\r\n(a,\r\n b) = f"{c:{d}}e"') == fingerprint(code)


@pytest.mark.parametrize(
    "code",
    [
        'f"{a["b"]}"',
        "f\"{'\\n'.join(a)}\"",
        "q[*state, action]",
        "type A = int",
        "try: a\nexcept* E: b",
        "import tomllib",
        "from distutils.util import a",
    ],
)
def test_code_that_only_some_pythons_run_is_refused_by_all(code):
    with pytest.raises(UnmarkableError, match=r"Python 3\.1"):
        fingerprint(code.encode())
