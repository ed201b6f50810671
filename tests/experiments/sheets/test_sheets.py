import datetime
import json
import zipfile
from fractions import Fraction

import openpyxl
import pytest

from reddog_experiments.sheets import read_table

EXPECTED = {spread: Fraction(spread == 6, 2) + (spread >= 7) for spread in range(1, 12)}
CLEAN = "spread,raise\n" + "".join(f"{s},{float(r):g}\n" for s, r in EXPECTED.items())


@pytest.fixture
def read(tmp_path):
    def from_contents(contents):
        path = tmp_path / "table"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_table(path)

    return from_contents


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n,\n\n"),
        CLEAN.replace("0.5", '"0,5"'),
        CLEAN.replace("spread,raise", " SPREAD , Raise (antes)"),
        "sep=,\nMy plan; mostly, spread thin\n\n" + CLEAN + "\nMade on Friday\n",
        CLEAN + CLEAN,
        "My plan\nSpread;1-5;6;7+\nPays;x;1:1;1:1\nRaise;Call;0,5;Raise",
        "Spread,My raise?\npair,N/A\n1-5,FALSE\n6,half\n7+,Yes\nMean,0.4",
        "Spread 1-5,Spread 6,Spread 7+\n0,0.5,1",
        '{"columns": ["raise"], "index": ["1-5", 6, "7+"], "data": [[0], [0.5], [1]]}',
        '{"name": "raise", "index": ["1-5", 6, "7+"], "data": [0, 0.5, 1]}',
        '{"1-5": {"raise": false}, "6": {"raise": 0.5}, "7+": {"raise": true}}',
        '{"schema": {}, "data": [{"spread": "1-5", "raise": 0}, {"spread": 6, "raise": 0.5},'
        '{"spread": "7+", "raise": 1}]}',
        "| spread | raise |\n|---|--:|\n| 1-5 | 0 |\n| 6 | .5 |\n| 7+ | 1 |\n",
        '[["raise", "spread"], [0, "1-5"], [0.5, 6], [1, "7+"]]',
        "why,Raise,spread\nodds,100%,7+\n,1/2,6\nno,0,1-5\n,0,pair\n",
        "spread;raise\n<6;none\n6.0;½\n≥7;full",
        "spread,raise %\n1–5,0\n6,50\n7 to 11,100",
        *(
            ("Café\n" + CLEAN).encode(codec)
            for codec in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")
        ),
        ("戦略\n" + CLEAN).encode("shift_jis"),
        *(CLEAN.encode(codec) for codec in ("utf-32", "utf-32-le", "utf-16-le")),
        "spread;raise\n1–5;0\n6;½\n7+;1".encode("cp1252"),
        '[["1-5", 0], [6, 0.5], ["7+", 1]]',
        '[["spread", "chance", "raise"], ["1-5", 0.2, 0], [6, 0.48, 0.5], ["7+", 0.7, 1]]',
        '{"mine": {"Raise (%)": {"1-5": 0, "6": 50, "7+": 100}}}',
        json.dumps({"mine": [{"spread": s, "raise": float(r)} for s, r in EXPECTED.items()]}),
        json.dumps({"1-5": 0, "6": "50%", "7+": 1}),
        json.dumps([{"Spread": s, "raise": float(r), "note": ""} for s, r in EXPECTED.items()]),
        json.dumps({"spread": list(EXPECTED), "raise": list(map(float, EXPECTED.values()))}),
        json.dumps({"name": "mine", "policy": {s: float(r) for s, r in EXPECTED.items()}}),
        '{"spread": {"0": "1-5", "1": 6, "2": "7+"}, "raise": {"2": 1, "0": 0, "1": 0.5}}',
    ],
)
def test_tables_as_people_save_them(read, contents):
    assert read(contents) == EXPECTED


def workbook(path, rows, number_format="0%"):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Plan")
    for row in rows:
        sheet.append(row)
    sheet["B5"].number_format = number_format
    book.save(path)
    return path


def test_a_workbook(tmp_path):
    rows = [["My plan"], [], ["Spread", "Raise"], ["1-5", 0], [6, 0.5], ["7+", 1, "a note"]]
    assert read_table(workbook(tmp_path / "plan.xlsx", rows)) == EXPECTED


def formatted(folder, number, number_format):
    rows = [["My plan"], [], ["Spread", "Raise"], ["1-6", 0], ["7+", number]]
    return read_table(workbook(folder / "plan.xlsx", rows, number_format))[7]


@pytest.mark.parametrize(
    ("number", "number_format", "raised"),
    [
        (1, "0%", "1"),
        (0.125, '[Blue]0%;-0%;"-"', "1/8"),
        (1, r"0\%", "1/100"),
        (50, '0" %"', "1/2"),
        (50, r"General\%", "1/2"),
        (50, "0[$%-409]", "1/2"),
        (0.5, "0.0_%", "1/2"),
        (0.5, '0.0;0"%"', "1/2"),
        (1, '0"/4"', "1/4"),
        (0.5, '0.0" antes"', "1/2"),
        (0.5, r'_(* #,##0.00_);_(* \(#,##0.00\);_(* "-"??_);_(@_)', "1/2"),
        (0.5, r"#\ ?/?", "1/2"),
    ],
)
def test_a_cell_means_what_it_shows(tmp_path, number, number_format, raised):
    assert formatted(tmp_path, number, number_format) == Fraction(raised)


@pytest.mark.parametrize("number_format", ['0" chips"', r"[<1]0%;0\%"])
def test_a_format_that_leaves_the_raise_in_doubt(tmp_path, number_format):
    with pytest.raises(ValueError, match=r"row 5: the raise '1(chips| in the format)"):
        formatted(tmp_path, 1, number_format)


@pytest.mark.parametrize("members", [[], ["content.xml"], ["archive/data.pkl"]])
def test_a_zip_that_is_no_workbook(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "plan.xlsx", "w") as archive:
        for name in members:
            archive.writestr(name, "")
    with pytest.raises(ValueError, match="zip archive is not an Excel workbook"):
        read_table(tmp_path / "plan.xlsx")


def test_a_range_that_a_spreadsheet_made_a_date(tmp_path):
    rows = [["spread", "raise"], [datetime.date(2026, 1, 6), 0], ["7+", 1]]
    with pytest.raises(ValueError, match=r"row 2: .* is a date"):
        read_table(workbook(tmp_path / "plan.xlsx", rows))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (CLEAN.replace("4,0\n", ""), "no row gives spread 4"),
        (CLEAN + "5-6,0\n", "row 13: spread 6 raises 0 here, but 0.5 in row 7"),
        (CLEAN.replace("7,1", "7,4"), "row 8: the raise '4' must be from 0 to 1"),
        (CLEAN.replace("7,1", "7,-1"), "row 8: the raise '-1'"),
        (CLEAN.replace("7,1", "7,nan"), "row 8: the raise 'nan'"),
        (CLEAN.replace("7,1", "7,1/0"), "row 8: the raise '1/0'"),
        (CLEAN.replace("7,1", "7,1½"), "row 8: the raise"),
        (CLEAN.replace("7,1", "7,1 1/20"), "row 8: the raise"),
        (CLEAN.replace("7,1", "7,"), "row 8: the answer is blank"),
        (CLEAN.replace("0.5", "0,5"), "row 7: .* decimal comma"),
        ("spread,raise,note\n1-5,0,a\n6,0,5\n7+,1,b", "row 3: .* decimal comma"),
        ("spread,raise,\n1-6,0,0\n7+,0,5", "row 2: .* decimal comma"),
        ("spread raise\n1-6 0\n7+ 1 / 2", "row 3: .* more cells"),
        ('{"1-6": 0, "7+": 1, "previous": {"1-11": 0}}', "entry 3"),
        (CLEAN.replace("7,1", "7.5,1"), "row 8: the spread '7.5'"),
        (CLEAN.replace("11,1", "1 1,1"), "row 12: the spread '1 1'"),
        (CLEAN + "13,1\n", "row 13: the spread '13' must lie from 1 to 11"),
        (CLEAN + "pair,1\n", "row 13: the rules allow no raise"),
        ("spread,raise,raise\n1+,0,1", "row 1: several columns"),
        ("spread,raise (%)\n1+,1", "row 2: .* two things"),
        ("spread,raise (chips)\n1+,1", "two headings"),
        ('{"1-11": 0, "1-11": 1}', "a key comes twice"),
        ('{"1-11": null}', "entry 1: .* write 0 for no raise"),
        ("spread,raise\n1-6,0\n7+,4", "for actions 0 to 4, write"),
        ("state,raise 0,raise 1\n1,-0.5,-1\n2,-0.2,-0.4", "two headings"),
        ("spread,call\n1-6,1\n7+,0", "two headings"),
        ("spread,call,chance\n1-6,1,0.2\n7+,0,0.7", "two headings"),
        ("spread,1-5,6,7+\nraise,0,0,5,1", "column"),
        ("spread,raise\n1-6,-\n7+,1", "row 2"),
        ("[0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1]", "must name the spreads"),
        ('[["1-6", 0.2, 0], ["7+", 0.7, 1]]', "two headings"),
        ('{"policy": [["1-6", 0], ["7+", 0.7, 1]]}', "two headings"),
        ('[["spread", "raise"], ["1+", 0.7, 1]]', "entry 1: .* more cells"),
        ("spread\traise\n1+\t0.7\t1", "row 2: .* more cells"),
        ('{"call": {"1-6": 1, "7+": 0}}', "under 'call' may not be raises"),
        ('{"call": {"policy": [["1-6", 1], ["7+", 0]]}}', "under 'call' may not be raises"),
        ('{"raise (chips)": {"1+": 1}}', "may not be raises"),
        ('{"raise %": {"1+": 1}}', "entry 1: .* two things"),
        ('{"1-11": 0', "not valid JSON"),
        ("", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01", "not text"),
        (b"PK\x03\x04junk", "damaged"),
        pytest.param(CLEAN + " " * 2**21, "limit of 1 MB", id="too large"),
    ],
)
def test_nothing_is_misread_in_silence(read, contents, message):
    with pytest.raises(ValueError, match=message):
        read(contents)
