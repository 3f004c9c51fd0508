"""Finding the table in files as labs, loggers, agencies, R, Weka and Excel write them."""

import csv
import re

import numpy as np
import pytest

from fastbp.tables import training_data
from fastbp.tables.dataset import matching
from tests.table_helpers import names, notes, numbers


def values(count):
    """Rows of a, b and y."""
    return np.random.default_rng(count).uniform(1, 90, (count, 3)).round(2).tolist()


def written(template, rows):
    """The template's line with {a}, {b} and {y} in it stands for all the rows."""

    def expand(line):
        return "\n".join(
            line[0].format(a=a, b=b, y=y, k=k + 1, time=f"2021-01-01 {k % 24:02}:{k % 60:02}")
            for k, (a, b, y) in enumerate(rows)
        )

    sums = ",".join(f"{total:.2f}" for total in np.sum(rows, axis=0))
    return re.sub(r".*\{a\}.*", expand, template).replace("SUMS", sums) + "\n"


PROSE = "".join(
    f'# Remark {k}: the "gain", if any, was set by hand; it\'s {k}.5\n' for k in range(50)
)
FILES = {
    "savetxt with commas": "# a,b,y\n{a},{b},{y}",
    "savetxt with commas in the header only": "# a, b, y\n{a} {b} {y}",
    "savetxt with remarks": "# run 7\n# three more words\n# a b y\n{a} {b} {y}",
    "octave": "% made on 3 May\n% a b y\n{a} {b} {y}",
    "prose above": PROSE + "a,b,y\n{a},{b},{y}",
    "much prose above": PROSE * 10 + "a b y\n{a} {b} {y}",
    "a long legend": "a,b,y\n{a},{b},{y}\n\n" + "A line of the legend\n" * 100,
    "empty rows below": "a,b,y\n{a},{b},{y}\n" + ",,\n" * 1000,
    "units spelled out": "time,a,b,y\nUTC,degrees_north,a.u.,m s-1\n{time},{a},{b},{y}",
    "numbers about the sensors": "time,a,b,y\nHeight,2,10,50\nUnit,C,C,C\n{time},{a},{b},{y}",
    "a row for the whole period": "time,a,b,y\n{time},{a},{b},{y}\nAnnual,4,5,6",
    "numbered columns": "who,a,b,y\n1,2,3,4\nS{k},{a},{b},{y}",
    "a mean and a deviation": "who,a,b,y\nS{k},{a},{b},{y}\nAverage:,4,5,6\nSt. Dev.,1,1,1",
    "an open quote in a comment": '# pipe,"5\na,b,y\n{a},{b},{y}',
    "a logger": "time,a,b,y\nTS,V,V,degC\n,Avg,Avg,Avg\n{time},{a},{b},{y}",
    "a campbell logger": (
        '"TOA5","Hill","CR1000","4271","CR1000.Std.22","CPU:met.CR1","9508","Hourly"\n'
        '"TIMESTAMP","RECORD","a","b","y"\n"TS","RN","","Deg C","W/m^2"\n"","","Avg","Smp","Tot"\n'
        '"{time}",{k},{a},{b},{y}'
    ),
    "a logger with a title and events": (
        '"Plot Title: pond"\n"#","Date, GMT-05:00","a","b","y","Stopped"\n{k},{time},{a},{b},{y}'
    ),
    "a stream gauge": "# gauge 7\n#\ndate\ta\tb\ty\n20d\t14n\t14n\t10n\n{time}\t{a}\t{b}\t{y}",
    "a buoy": "#a  b  y\n#m/s  m  degC\n{a}  {b}  {y}",
    "a row of units": "a,b,y\nm,s,kg\n{a},{b},{y}",
    "units in brackets": "a;b;y\n[-];[furlong];[stone]\n{a};{b};{y}",
    "details in rows": "Source,Lat,Version\nNSRDB,40.5,v3\na,b,y\n{a},{b},{y}",
    "details in numbers": "lat,lon,height\n52.5,13.4,38\n\na,b,y\n{a},{b},{y}",
    "details in a column": "Operator:,Ann\nRate,100\nGain,2.5\nOffset,0\n\na,b,y\n{a},{b},{y}",
    "details of the same width": "Model,DS2,\nPoints,1000,\nScale,0.5,2\na,b,y\n{a},{b},{y}",
    "sections": "[Header]\nName=x\nRate=5\n[Data]\na\tb\ty\n{a}\t{b}\t{y}\n[End]",
    "a legend": "a,b,y\n{a},{b},{y}\n\na: air temperature\nb: pressure, in hPa\ny,yield,2019",
    "a total and a source": "shop,a,b,y\nS{k},{a},{b},{y}\nTotal,SUMS\nSource: finance,,,",
    "a total first": "shop,a,b,y\nTotal,SUMS\nS{k},{a},{b},{y}",
    "a total under the ids": "id,a,b,y\n{k},{a},{b},{y}\nTotal,SUMS",
    "statistics": "who,a,b,y\nS{k},{a},{b},{y}\nMean,4,5,6\nSD,1,1,1\nMax,9,9,9",
    "a table of statistics": "a,b,y\n{a},{b},{y}\n\nslope,offset,fit\n0.5,1.5,0.99",
    "a count of rows": "   a |  b |  y\n-----+----+----\n {a} | {b} | {y}\n(30 rows)",
    "markdown": "| a | b | y |\n|---|---|---|\n| {a} | {b} | {y} |",
    "bars": "a|b|y\n{a}|{b}|{y}",
    "rules": "  YEARLY MEANS\n=========\na   b   y\n---------\n{a} {b} {y}\n---------\nNote: rough",
    "a margin": ",,,\n,Pump tests,,\n,a,b,y\n,{a},{b},{y}",
    "jottings beside it": "a,b,y,,\n{a},{b},{y},,",
    "write.table": '"a" "b" "y"\n"{k}" {a} {b} {y}',
    "write.table with commas": '"a","b","y"\n"{k}",{a},{b},{y}',
    "write.table without quotes": "a\tb\ty\n{k}\t{a}\t{b}\t{y}",
    "write.table of a subset": "a b y\n{k}0 {a} {b} {y}",
    "write.table with names": '"a" "b" "y"\n"Car no {k}" {a} {b} {y}',
    "write.csv": '"","a","b","y"\n"{k}",{a},{b},{y}',
    "row.names": "row.names,a,b,y\n{k},{a},{b},{y}",
    "single quotes": "'a','b','y'\n'{a}','{b}','{y}'",
    "weka": (
        "% it's old\n@relation x\n@attribute a real\n@attribute 'b' numeric\n@ATTRIBUTE y REAL\n"
        "@data\n% rows\n{a},{b},{y}\n%\n%"
    ),
    "remarks that are never made": "a,b,y,comment\n{a},{b},{y}",
    "doubled line ends": "a,b,y\r\r\n{a},{b},{y}\r\r",
    "an end-of-file mark": "a,b,y\n{a},{b},{y}\n\x1a",
}


@pytest.mark.parametrize("count", [8, 30, 6000])  # a long table is judged by its ends
@pytest.mark.parametrize("template", FILES.values(), ids=FILES)
def test_the_table_is_found(read, template, count):
    rows = values(count)
    data = training_data(read(written(template, rows)), target="y")
    assert (names(data), numbers(data)) == (["a", "b", "y"], rows)


@pytest.mark.parametrize("template", FILES.values(), ids=FILES)
def test_predicting_on_the_training_file_keeps_every_row_in_order(read, template):
    rows = values(30)
    data = training_data(read(written(template, rows)), target="y")
    table = read(written(template, rows), expected=names(data), like=data.table, every_row=True)
    found = matching(table, data.columns, ["y"])
    assert str(rows)[1:-1] in str(np.column_stack([found.x, found.t]).tolist())
    assert len(table) <= len(rows) + 3


@pytest.mark.parametrize("above", ["# gain 2\n", PROSE, "Run 7 of May\n\n", "30\n"])
def test_text_above_a_table_without_a_header(read, above):
    rows = values(30)
    data = training_data(read(above + written("{a} {y}", rows)))
    assert numbers(data) == [[a, y] for a, _, y in rows]
    assert "above the data, on line" in notes(data)


def test_a_long_table_below_a_long_preamble_is_read_from_its_start(read):
    text = "A remark, with no mark before it\n" * 2000 + written("a,b,y\n{a},{b},{y}", values(6000))
    assert numbers(training_data(read(text), "y")) == values(6000)


def test_what_is_left_out_is_named(read):
    said = notes(
        training_data(read(written("Title\n" + FILES["a total and a source"], values(30))))
    )
    assert "above the data, on line 1: 'Title'" in said
    assert "below the data, on lines 33, 34: 'Total," in said


@pytest.mark.parametrize("count", [10, 6000])
@pytest.mark.parametrize("between", ["shop,a,b,y", "# restarted", "\nLog 7\nshop,a,b,y"])
def test_a_repeated_header_or_a_comment_does_not_end_the_table(read, between, count):
    rows, line = values(count), "S{k},{a},{b},{y}"
    data = training_data(read(written(f"Log 7\nshop,a,b,y\n{line}\n{between}\n{line}", rows)))
    assert data.samples.t.tolist() == [y for *_, y in rows] * 2
    assert "among the data, on line" in notes(data)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + "".join(f"{2**k},{3 * 2**k}\n" for k in range(20)),
        "who,x,y\n" + "".join(f"P{k},{k},1\n" for k in range(19)) + "Max,3,4\n",
        "tag,x,y\n" + "".join(f"#{k},{k},1\n" for k in range(20)),
        "code,x,y\n" + "".join(f"{k}M,{k},1\n" for k in range(15)) + "X1,1,2\n" * 5,
    ],
)
def test_rows_that_only_resemble_other_text_are_data(read, text):
    assert len(training_data(read(text), inputs=["x"]).samples.t) == 20


def test_rows_of_text_are_a_table_with_few_numbers_or_none(read):
    rows = "red,big,p\nblue,small,q\n" * 10
    table = read("Survey,2020\ncolour,size,kind\n" + rows)
    assert (table.names, len(table)) == (["colour", "size", "kind"], 20)
    assert len(read("colour,age,kind\n" + "red,,p\nblue,3,q\nred,,p\n" * 10)) == 30


def test_text_with_a_number_before_a_space_is_still_cut_at_its_commas(read):
    table = read("class,age,lived\n" + "1st class,adult,yes\n2nd class,child,no\n" * 10)
    assert (table.names, len(table)) == (["class", "age", "lived"], 20)


def test_details_with_numbers_above_rows_that_have_no_header(read):
    rows = "".join(f"{k},{k}.5,2,3,4,5.5\n" for k in range(30))
    table = read("PLACE,Bergen,60.4\nYEARS,2\nSEASONS,2,wet,5\n" + rows)
    assert not table.has_header and table.lines.tolist() == list(range(4, 34))


def test_names_on_both_sides_of_the_units_are_a_question(read):
    with pytest.raises(ValueError, match="lines 1 and 3 could each be the header"):
        read("volts,amps,y\nV,A,\nraw_v,raw_a,raw_y\n" + "1.5,2,3\n4,5.5,6\n" * 10)


@pytest.mark.parametrize("last", ["", "Total,70,7\n"])
def test_north_is_not_a_count(read, last):
    points = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]
    table = read("wind,a,y\n" + "".join(f"{p},{k}.5,{k}\n" for k, p in enumerate(points)) + last)
    assert table.cells[0].texts(slice(None)) == points


def test_the_header_that_pandas_gives_an_array(read):
    table = read(
        ",0,1,2\n" + "".join(f"{k},{a},{b},{y}\n" for k, (a, b, y) in enumerate(values(9)))
    )
    assert (table.names[1:], len(table)) == (["0", "1", "2"], 9)


def test_names_that_recur_are_numbered(read):
    text = written("a,error,b,error\n{k},{a},{b},{y}", values(30))
    data = training_data(read(text))
    assert names(data) == ["a", "error #1", "b", "error #2"]
    again = matching(read(text, expected=names(data)), data.columns, [data.target])
    assert again.x[:, 1:].tolist() == [[a, b] for a, b, _ in values(30)]


def test_names_that_are_years_or_hold_spaces(read):
    years = training_data(read("land,2018,2019,2020,2021\np,5,7,2,1\nq,6,9,8,3\n"))
    assert names(years) == ["2018", "2019", "2020", "2021"]
    assert read("Time (s)   Air temp\n0.5   21.5\n1.5   22.5\n").names == ["Time (s)", "Air temp"]
    assert read("t (s) h (m)\n0.5 21.5\n1.5 22.5\n").names == ["t (s)", "h (m)"]


@pytest.mark.parametrize("first", ["land,1990,2000,2015", "sample,410,435,510"])
def test_a_first_row_of_rising_whole_numbers_is_a_question(read, first):
    with pytest.raises(ValueError, match="line 1, column 2: is .* a column's name"):
        read(written(first + "\nS{k},{a},{b},{y}", values(30)))


def test_a_line_of_three_digit_numbers_is_not_one_number(read):
    assert numbers(training_data(read("668 588 163\n746 835 571\n"))) == [
        [668, 588, 163],
        [746, 835, 571],
    ]


def test_a_name_from_the_options_settles_the_header(read):
    assert read("a,b,y\np,q,r\n1,2,3\n", hints=["r"]).names == ["p", "q", "r"]


def test_wekas_ranges_are_categories(read):
    data = training_data(read("'40-49','no','3'\n'50-59','yes','1'\n" * 15))
    assert [column.categories for column in data.columns] == [("40-49", "50-59"), ("no", "yes")]
    assert data.samples.t.tolist() == [3, 1] * 15


@pytest.mark.parametrize("full_rows", [1, 15, 29])
def test_a_row_may_stop_before_a_remark(read, full_rows):
    table = read("a,y,comment\n" + "1,2\n" * (30 - full_rows) + "3,4,redo\n" * full_rows)
    data = training_data(table, target="y", inputs=["a"])
    assert numbers(data) == [[1, 2]] * (30 - full_rows) + [[3, 4]] * full_rows


def test_occasional_remarks_are_not_the_default_target(read):
    assert training_data(read("a,y,comment\n" + "1,2\n3,4,redo\n" * 15)).target == "y"


def test_a_file_may_habitually_omit_its_last_empty_cell(read):
    table = read("a\ty\tb\n" + "1\t2\t3\n4\t5\t6\n7\t8\n" * 10)
    assert numbers(training_data(table, "y")) == [[1, 3, 2], [4, 6, 5]] * 10


@pytest.mark.parametrize("count", [30, 6000])
def test_awkward_cells(read, count):
    limit, long = csv.field_size_limit(), "x" * 140_000
    cells = [long, '"5" pipe', '"two\nlines, or 3"', '"say ""hi"""', *["p"] * count]
    table = read("part,a,y\n" + "".join(f"{cell},{k},1\n" for k, cell in enumerate(cells)))
    assert table.cells[0].texts(slice(4)) == [long, "5 pipe", "two\nlines, or 3", 'say "hi"']
    assert table.lines[:5].tolist() == [2, 3, 4, 6, 7] and len(table) == len(cells)
    assert csv.field_size_limit() == limit


TWO_TABLES = written("a,b,y\n{a},{b},{y}\n\np,q,r\n{y},{b},{a}", values(30))


def test_two_tables_are_a_question_that_lines_answers(read):
    with pytest.raises(ValueError, match="two tables. .*--lines 2:31 .* or --lines 34:63"):
        read(TWO_TABLES)
    for lines in [(2, 31), (1, 31), (None, 32)]:
        data = training_data(read(TWO_TABLES, lines=lines))
        assert (names(data), numbers(data)) == (["a", "b", "y"], values(30))
    for lines in [(34, 63), (33, None), (33, 999)]:
        data = training_data(read(TWO_TABLES, lines=lines))
        assert (names(data), numbers(data)) == (["p", "q", "r"], [r[::-1] for r in values(30)])


def test_lines_keeps_a_row_that_is_really_called_total(read):
    text = "shop,a,y\nAral,1,2\nEsso,3,4\nShell,2,9\nTotal,5,6\n"
    assert (len(read(text)), len(read(text, lines=(1, 5)))) == (3, 4)


def test_a_header_can_be_named_above_the_chosen_lines(read):
    data = training_data(read("1,2,y\njunk\n5,6,7\n8,9,x\n", header=1, lines=(3, 3)))
    assert (names(data), numbers(data)) == (["1", "2", "y"], [[5, 6, 7]])


@pytest.mark.parametrize("lines", [(0, 5), (5, 2), (99, None)])
def test_impossible_lines_are_refused(read, lines):
    with pytest.raises(ValueError, match="--lines"):
        read(TWO_TABLES, lines=lines)


@pytest.mark.parametrize("count", [30, 6000])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1.5,2.5", "this row has 2; .*--lines"),
        ("1.5,2.5,3.5,4.5", "this row has 4"),
        ("1.5,ERR,2.5", "'ERR' is not a number. .*--missing"),
        ("1.5,inf,2.5", "'inf' is not a number"),
        ('1.5,2.5,"3.5', "a quote opens"),
    ],
)
def test_a_fault_among_the_rows_is_never_passed_over(read, fault, message, count):
    text = written("a,b,y\n{a},{b},{y}\n" + fault + "\n{a},{b},{y}", values(count))
    with pytest.raises(ValueError, match=f"line {count + 2}\\b.*{message}"):
        training_data(read(text))


@pytest.mark.parametrize("blank_lines", range(3))
def test_a_long_table_whose_cells_span_lines_is_read_to_its_end(read, blank_lines):
    rows = values(2500)
    text = "a,b,y,remark\n" + "".join(f'{a},{b},{y},"seen\nagain\n"\n' for a, b, y in rows)
    assert numbers(training_data(read(text + "\n" * blank_lines), "y")) == rows


LOG = [f"2021-01-01 {k // 60:02}:{k % 60:02},{a},{y}" for k, (a, _, y) in enumerate(values(40))]


@pytest.mark.parametrize("width", ["", ",,"], ids=["ragged", "padded"])
def test_a_loggers_remarks_cost_no_row(read, width):
    lines = [f"{LOG[0]},Logged", *LOG[1:20], "2021-01-01 00:19,Battery changed" + width[:1]]
    lines += ["Restart" + width, *LOG[20:38], *(f"{line},Provisional" for line in LOG[38:])]
    data = training_data(read("\n".join(["time,a,y", *lines])))
    assert numbers(data) == [[a, y] for a, _, y in values(40)]
    assert "2 lines among the data, on lines 22, 23" in notes(data)
    assert "3 remarks beside the data, on lines 2, 42, 43" in notes(data)


def test_a_surveys_second_row_of_headings_is_no_answer(read):
    rows = "".join(f"{900 + k},{['No', 'Yes'][k % 2]},{'MF'[k % 3 > 0]}\n" for k in range(30))
    table = read("id,Smokes?,Sex\n,Response,Response\n" + rows)
    assert table.labels(2)[0].categories == ("F", "M") and len(table) == 30


def test_a_name_in_two_rows_of_the_header_is_a_question_that_shows_them(read):
    text = written("Share,P/E or,CAPE\nPrice,CAPE,Yield\n{a},{b},{y}", values(30))
    with pytest.raises(ValueError, match=r"--header 2.*\n +1 \| Share,P/E or,CAPE\n +2 \| Price,"):
        read(text, hints=["CAPE"])


@pytest.mark.parametrize("header", ["a,b,y\n", ""])
def test_a_second_table_under_its_own_title_is_a_question(read, header):
    text = written("Men\na,b,y\n{a},{b},{y}\n\nWomen\n" + header + "{a},{b},{y}", values(30))
    with pytest.raises(
        ValueError, match=r"(?s)--lines 3:32.*--lines 1: if they are one.*34 \| Women"
    ):
        read(text)
    assert len(read(text, lines=(3, 32))) == 30
    assert numbers(training_data(read(text, lines=(1, None)))) == values(30) * 2


@pytest.mark.parametrize("header", ["a,b,y\n", ""])
@pytest.mark.parametrize("before", [2, 15, 28])
def test_rows_go_on_after_a_stray_line(read, header, before):
    lines = written("{a},{b},{y}", values(30)).splitlines()
    text = header + "\n".join([*lines[:before], "Second batch", *lines[before:]])
    assert numbers(training_data(read(text))) == values(30)


@pytest.mark.parametrize(
    "template",
    [
        "p,q,r\n" + "1,2,3\n" * 99 + "\na,b,y\n{a},{b},{y}",
        "p,q\n" + "1,2\n" * 99 + "\nResults\na,b,y\n{a},{b},{y}",
        "a,b,y\n{a},{b},{y}\n\nCalibration\nvolts,bar,error\n" + "1,2,3\n" * 99,
        "a,b,y\nslope,one,two\noffset,three,four\n{a},{b},{y}",
    ],
)
def test_the_table_that_has_the_target_is_read(read, template):
    table = read(written(template, values(30)), hints=["y"])
    assert numbers(training_data(table, "y")) == values(30)


@pytest.mark.parametrize("last", [",an estimate,", "Total,1800,1900", "All,n/a,see note"])
def test_predict_takes_what_run_took(read, last):
    text = "\n".join(["time,a,y", *LOG, last])
    data = training_data(read(text))
    assert len(read(text, expected=names(data), like=data.table, every_row=True)) == 40
