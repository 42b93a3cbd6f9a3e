"""Where the table is, and what its cells mean."""

import io

import numpy as np
import pandas as pd
import pytest

import effconn as ec
from effconn.reading import limits

ROWS = "1.5,2,30\n0.5,7,10\n2.5,4,20\n0.25,9,70\n3.5,1,40\n"
EXPECTED = pd.read_csv(io.StringIO(ROWS), names=["x", "y", "z"])


@pytest.mark.parametrize(
    "text",
    [
        "My experiment\n\nx,y,z\n" + ROWS,
        "My experiment,,\nRate,256,\n,,\nx,y,z\n" + ROWS + ",,\n,,\n",
        "Gain,2,4\n\nx,y,z\n" + ROWS,
        "sep=,\nx,y,z\n" + ROWS,
        "Notes for 2024\n\nx\ty\tz\nm s\tm s\tm s\n" + ROWS.replace(",", "\t"),
        "x,y,z\nmV,°C,%\n" + ROWS,
        "x,y,z\n[m],[1],\n" + ROWS,
        "Left,,Right\nx,y,z\n" + ROWS,
        "# made today\n# x,y,z\n" + ROWS,
        "x,y,z\n" + ROWS.replace("30\n", "30\n# paused\n\n  \n"),
        "x,y,z\n" + ROWS + "Source: our lab\n",
        "x,y,z\n" + ROWS + "Total,23,170\nMean,4.6,34\n",
        "x,y,z\n" + ROWS + "8.25,23,170\n",
        "x,y,z\n" + ROWS.replace("\n", ",\n"),
        "x , y , z\n" + ROWS.replace(",", " , "),
        "x\ty\tz\n" + ROWS.replace(",", " \t").replace("0.5 \t", "0.5\t\t"),
        "x y z\n" + ROWS.replace(",", "   ").replace(".", ","),
        ("x,y,z\nraw,raw,raw\n" + ROWS).replace("\n", "\r\r\n"),
        "".join(f"setting {n},on\n" for n in range(600)) + "x,y,z\n" + ROWS,
        "x|y|z\n" + ROWS.replace(",", "|"),
        '"x" "y" "z"\n'
        + "".join(f'"{n}" {row}\n' for n, row in enumerate(ROWS.replace(",", " ").splitlines(), 1)),
    ],
)
def test_only_the_samples_are_read(read, check, text):
    check(read(text), EXPECTED)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ('"heart\nrate","a, b","say ""c"""', ("heart rate", "a, b", 'say "c"')),
        ("left,left,right\nx,y,x", ("left x", "left y", "right x")),
        ("NA,K,Cl", ("NA", "K", "Cl")),
        ("% change,b,c", ("% change", "b", "c")),
        ("0,1,2", ("0", "1", "2")),
        ("a,,c", ("a", "column 2", "c")),
    ],
)
def test_names(read, header, names):
    recording = read(f"{header}\n{ROWS}")
    assert recording.names == names
    np.testing.assert_array_equal(recording.values, EXPECTED)


def test_aligned_or_quoted_names_may_hold_spaces(read):
    rows = ROWS.replace(",", "   ")
    for header in ("left eye   right eye   z\n", '"left eye" "right eye" z\n'):
        assert read(header + rows).names == ("left eye", "right eye", "z")
    with pytest.raises(ValueError, match=r"5 names at line 1.*quotes"):
        read("left eye right eye z\n" + rows)


@pytest.mark.parametrize(
    "first", ["1,0,0", "0.1,,0.3", "NA,2,3", "#N/A,2,3", "1e-3,2E+2,-.5", ",,5", "NA,NA,NA"]
)
def test_first_sample_is_not_lost_to_a_header(read, first):
    assert read(f"{first}\n{ROWS}").values.shape == (6, 3)
    assert read(f"x,y,z\n{first}\n{ROWS}").values.shape == (6, 3)


def test_first_time_and_value_may_look_like_a_numbered_header(read):
    assert read("".join(f"{t / 10:g},{np.cos(t):g}\n" for t in range(12))).lengths == (12,)


@pytest.mark.parametrize(("header", "samples"), [(True, 5), (False, 6)])
def test_numbered_header_over_symbols_is_a_question(read, header, samples):
    text = "0,1\n1,1\n0,0\n1,0\n1,1\n0,1\n"
    with pytest.raises(ValueError, match=r"0, 1 at line 1 .* header=True"):
        read(text)
    assert read(text, header=header).lengths == (samples,)


def test_table_of_words(read):
    body = "up,down\ndown,down\nup,up\ndown,up\nup,down\n"
    assert (read(body).names, read(body).lengths) == (("0", "1"), (5,))
    assert read("a,b\n" + body).symbols == {"a": ("down", "up"), "b": ("down", "up")}


def test_truth_values(read):
    np.testing.assert_array_equal(
        read("a,b\nTRUE,False\nFALSE,\nTRUE,True\n").values, [[1, 0], [0, np.nan], [1, 1]]
    )


@pytest.mark.parametrize(
    "rows",
    [
        '"1,234.5",7\n987.25,"2,000"\n-3,1',
        "1.234,5;7\n987,25;2.000\n-3;1",
        "1\u202f234,5;7\n987,25;2\xa0000\n−3;1",
        "1'234.5;7\n987.25;2'000\n-3;1",
        '"$1,234.50",7%\n$987.25,2000%\n-$3.00,1%',
    ],
)
def test_thousands_marks(read, rows):
    recording = read(("a;b\n" if ";" in rows else "a,b\n") + rows)
    np.testing.assert_array_equal(recording.values, [[1234.5, 7], [987.25, 2000], [-3, 1]])


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_mark_that_could_be_either_is_a_question(read, decimal, value):
    text = "a;b\n1.234;5\n987;2\n2.500;4\n"
    with pytest.raises(ValueError, match=r"'1.234' at line 2.*decimal="):
        read(text)
    assert read(text, decimal=decimal).values[0, 0] == value


def test_row_of_empty_cells_is_a_gap(read, check, table):
    table.iloc[5] = np.nan
    check(read(table), table)
    check(read(table.to_csv(index=False, sep="\t")), table)


def test_gap_codes(read, check, table):
    coded, gapped = table.copy(), table.copy()
    coded.loc[3, "y"], gapped.loc[3, "y"] = -999, np.nan
    check(read(coded), gapped)
    check(read(coded, missing=["NA"]), coded)
    check(read(coded.replace(-999, 77), missing=[77]), gapped)
    coded.loc[4, "y"] = -900
    check(read(coded), coded)


def test_remarks_are_left_out(read, check, table):
    recording = read(table.assign(note=[None] * 22 + ["door opened", "cat"]))
    check(recording, table)
    assert "'note'" in repr(recording)


def test_nodes_in_rows(read, check, table):
    text = table.T.rename_axis("gene").to_csv()
    with pytest.raises(ValueError, match="axes='node,time'"):
        read(text)
    check(read(text, axes="node,time"), table)


def test_a_footnote_of_two_cells_is_not_the_only_node_in_rows(read, check, table):
    text = table.T.to_csv() + "End of report, 2024\n"
    with pytest.raises(ValueError, match=r"one length.*last="):
        read(text, axes="node,time")
    check(read(text, axes="node,time", last=4), table)


def test_options_override(read, check, table):
    text = "1:2:3\n" + table.assign(junk="?").to_csv(index=False, sep=":")
    check(read(text, skip=1, separator=":", nodes=["z", "x"]), table[["z", "x"]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,z\n" + ROWS.replace("7,10", "oops,10"), r"'y' has 'oops' at line 3.*missing=\['oops'\]"),
        ("x,y,z\n" + ROWS.replace("1.5", "about 1.5"), "'about 1.5' at line 2"),
        ("x,y,z\n" + ROWS.replace("3.5", "about 3.5"), "'about 3.5' at line 6"),
        ("x,y,z\n" + ROWS.replace("0.5", "#DIV/0!"), "'#DIV/0!' at line 3"),
        (ROWS.replace("1.5", "oops"), "oops, 2, 30 at line 1.*header=True"),
        ("x,y,z\n" + ROWS.replace("7,10", "inf,10"), "'y' is infinite at line 3"),
        ("x,y,z\n" + ROWS + "1.5,3", "2 cells at line 7"),
        ("x,y,z\n" + ROWS.replace("7,10", "7,1,0"), "4 cells at line 3"),
        ("x,y,z\n1,2\n" + ROWS, "2 cells at line 2"),
        ("x,y,x\n" + ROWS, "named 'x'"),
        ("a,b,c,d,e\n" + ROWS, "5 names at line 1.*skip=1"),
        ('x,"y,z\n' + ROWS, "line 1 is never closed"),
        ("x,y\n" + "".join(f"{n % 12} kg,{n * n % 7}\n" for n in range(60)), "'0 kg' at line 2"),
        ('x y\n1 2.5\n3 "4\n5 6.5\n', "line 3 is never closed"),
        ("x,y,z\n<0.5,<0.1,0.2-\n" + ROWS, "'x' has '<0.5' at line 2"),
        ("date,x\n1950:1,2\n1950:2,7\n1950:3,1\n1950:4,8\n1951:1,3\n", "'1950:1' at line 2"),
        (",".join(map(str, np.arange(40) ** 2 % 7 / 4)), "axes='node,time'"),
        ("time,x\nabout 0,2\n1,7\n2,1\n3,8\n", "'about 0' at line 2"),
        ("x,y,z\n", "no samples"),
        ("", "no table"),
        ("PK\0\0", "not text"),
    ],
)
def test_refusal_names_the_place(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("clock", "w"),
        ("trial", "w"),
        ("last", 0),
        ("skip", -1),
        ("decimal", ";"),
        ("separator", ",,"),
        ("axes", "xy"),
        ("sheet", "A"),
        ("variable", "a"),
    ],
)
def test_bad_option_is_named(read, table, option, value):
    with pytest.raises(ValueError, match=option):
        read(table, **{option: value})


@pytest.mark.parametrize("what", ["bytes", "lines", "columns", "values"])
def test_limits(read, table, monkeypatch, what):
    monkeypatch.setitem(limits.LIMITS, what, 2)
    with pytest.raises(ValueError, match=f"{what}, past the limit of 2"):
        read(table.to_csv())


def test_absent_file(tmp_path):
    with pytest.raises(ValueError, match="no file"):
        ec.read(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    "footer", ["  -99.9\n  An index of ours\n  2024 edition, by the lab\n", "1) estimated\n", "Saved 2024\n"]
)
def test_footer_may_hold_numbers(read, check, footer):
    check(read("x y z\n" + ROWS.replace(",", " ") + footer), EXPECTED)


@pytest.mark.parametrize("codes", ["Transform:,5,2,6\n", "factors,1,0,1\ntransform,5,2,6\n"])
def test_rows_of_codes_under_the_names(read, check, codes):
    dated = "".join(f"{month}/1/1991,{row}\n" for month, row in enumerate(ROWS.split(), 8))
    check(read("when,x,y,z\n" + codes + dated, dayfirst=False), EXPECTED)


@pytest.mark.parametrize(
    "top",
    [
        "#x y z\n#m/s m/s hPa\n",
        "#x y z\n#s degC %\n",
        "#x y z\n#V A K\n",
        "# x y z\nm/s mm hPa\n",
        "x y z\n\nm/s mm hPa\n",
        "# made last week\n# x y z\n",
        "#\n# x y z\n",
    ],
)
def test_units_are_not_taken_for_names(read, check, top):
    check(read(top + ROWS.replace(",", " ")), EXPECTED)


@pytest.mark.parametrize("ending", ["\n", "\n\n"])
def test_words_under_the_names_are_units_however_the_lines_are_spaced(read, ending):
    rows = [f"{time},{row}" for time, row in enumerate(ROWS.split())]
    lines = ["time,x,y,z", "seconds,inches,cumecs,celsius", *rows]
    assert read(ending.join(lines)).names == ("x", "y", "z")


def test_twelve_numbered_columns_that_do_not_count_up_are_nodes(read):
    ages = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 12)), columns=range(10, 70, 5))
    ages.insert(0, "year", range(1980, 2010))
    assert read(ages).names == tuple(map(str, range(10, 70, 5)))


def test_a_groups_name_covers_its_columns(read):
    rows = "".join(f"{frame},{row},{row}\n" for frame, row in enumerate(ROWS.split()))
    names = read(",wrist,,,elbow,,\nFrame,X,Y,Z,X,Y,Z\n,mm,mm,mm,mm,mm,mm\n" + rows).names
    assert names == tuple(f"{joint} {axis} mm" for joint in ("wrist", "elbow") for axis in "XYZ")


def test_series_that_begin_late_are_no_second_table(read, check, table):
    table = table.assign(u=table.x**2, v=table.y**2).round(3)
    table.iloc[:9, 2:] = np.nan
    check(read(table), table)


def test_a_narrower_table_above_is_not_lost_though_a_spreadsheet_pads_it(read):
    with pytest.raises(ValueError, match="line 7"):
        read("u,v,,,\n" + "1.5,2,,,\n" * 5 + "a,b,c,d,e\n" + "1,2.5,3,4,5\n" * 30)


def test_a_mark_that_ends_every_line_hides_no_header(read, check):
    check(read("x,y,z,eor\n" + ROWS.replace("\n", ",eor\n")), EXPECTED)
