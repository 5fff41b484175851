import csv
import gzip
import io
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autotune
from search_spaces.files import csv_file
from search_spaces.files.csv_writing import csv_line

CLEAN = "name,m,n,k,dtype,count\nnaïve,4096,128,64,f16,2.5\nb,32,64,12288,i8,1\n"
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "semicolons": CLEAN.replace(",", ";").replace("2.5", "2,5").replace("12288", "12.288").encode(),
    "title": f"Shapes, from the trace\n\n{CLEAN}".encode(),
    "blank rows": CLEAN.replace("\n", "\n,,,,,\n\n").encode(),
    "case": CLEAN.replace("m,n,k,dtype", "M, N, K, DType").replace("f16", "FP16").encode(),
    "grouped": CLEAN.replace("4096", '"4,096"').encode(),
    "floats": CLEAN.replace("4096", "4096.0").replace("f16", "torch.float16").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
}


def read(content):
    Path("w.csv").write_bytes(content)
    return autotune.workload("mma", "w.csv")


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(how):
    clean = read(CLEAN.encode())
    assert [(row["name"], row["m"], row["count"]) for row in clean] == [
        ("naïve", 4096, 2.5),
        ("b", 32, 1),
    ]
    assert read(SAVED[how]) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("4096", "4,096"), "line 2: 7 cells"),
        (CLEAN.replace("4096", "4.096"), "could be 4.096 or 4096"),
        (CLEAN.replace("count", "cuont"), 'Did you mean "count"'),
        (CLEAN.replace("i8", "i9"), 'line 3: dtype "i9"'),
        (CLEAN.replace(",k,", ",n,"), "appears twice"),
        (CLEAN.replace("4096", "9" * 30), "must be from 1 to"),
        (CLEAN + "Total,4128,192,12352,f16,3.5", "line 4: .Total. sums"),
        ("", "empty"),
        (CLEAN.replace("naïve", '"naïve'), "line 2: a quote opens"),
        (CLEAN.replace("naïve", '"na"ïve'), "line 2: a quote opens"),
        (CLEAN.replace("naïve", '"naïve').replace("b,", 'b",'), "line 2: a quote opens"),
        (CLEAN.replace(",1\n", ',"1'), "line 3: a quote opens"),
    ],
)
def test_an_ambiguous_or_wrong_file_is_refused_with_its_cause(text, message):
    with pytest.raises(autotune.InputError, match=message):
        read(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        "x;time_us\n1;1,250",
        "x;time_us\n1;1.250",
        "rocm;time_us\n6.2;1,250",
        "tile\ttime_us\n8,8\t1.250",
        "x;time_us\n1.250;7",
        'x,time_us\n"1,250",7',
    ],
)
def test_a_number_that_could_be_two_numbers_is_refused(text):
    Path("r.csv").write_text(text)
    with pytest.raises(autotune.InputError, match=r"line 2: .* could be 1\.250 or 1250"):
        autotune.import_results("r.csv", space="s", target="t")


def test_each_column_has_its_own_kind_of_comma():
    Path("r.csv").write_text('target,n,tile,time_ms\nA,"4,096","8,8",1.250\na,4096,"16,16",2.500')
    autotune.import_results("r.csv", space="s", problem=["n"])
    best = autotune.best("s", {"n": 4096}, target="A")
    assert (best.config, best.cost, autotune.studies()[0].stored) == ({"tile": "8,8"}, 1.25, 2)


def test_a_timed_row_that_counts_as_a_failure_is_pointed_out(cli):
    Path("r.csv").write_text("x,time_us,status\n1,2,passed\n2,3,OK\n")
    assert '"passed" are failures' in cli("import r.csv --space s --target t").err


@pytest.mark.parametrize(("limit", "message"), [("MOST_ROWS", "rows"), ("MOST_CELLS", "cells")])
def test_a_file_past_a_limit_is_refused_before_its_rows_are_parsed(monkeypatch, limit, message):
    monkeypatch.setattr(csv_file, limit, 2)
    with pytest.raises(autotune.InputError, match=f"over 2 {message}"):
        read((CLEAN + "a ragged row\n").encode())


TEXT = st.text("=+-@'\"#,;|.10e \t\r\n\0\u240d\u2421a", max_size=5) | st.sampled_from(
    ["Total", "```"]
)


@settings(max_examples=300)
@given(st.lists(TEXT.filter(bool), min_size=1, max_size=3))
def test_what_is_written_is_no_formula_and_reads_back(texts):
    written = "a,b\n" + "".join(csv_line([text, text], digits_are_text=True) for text in texts)
    for row in csv.reader(io.StringIO(written)):
        assert not row[0].lstrip().startswith(("=", "+", "-", "@"))
    Path("w.csv").write_text(written, newline="")
    sheet = csv_file.read_sheet("w.csv", ["a", "b"])
    assert [sheet.values(row, "ab") for row in sheet] == [{"a": t, "b": t} for t in texts]


def test_a_printed_list_is_safe_and_is_a_workload_again(cli):
    Path("w.csv").write_text("name,m,n,k,dtype\n=1+1,512,512,512,f16\n")
    printed = cli("workload mma w.csv").out
    assert printed.splitlines()[1].startswith("'=1+1,512,")
    assert read(printed.encode())[0]["name"] == "=1+1"


@settings(max_examples=300)
@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 9),
    st.binary(max_size=6) | st.sampled_from([b'"', b";", b"\n"]),
)
def test_any_damage_is_read_or_refused(start, length, patch):
    content = CLEAN.encode()
    with suppress(autotune.InputError):
        assert 1 <= len(read(content[:start] + patch + content[start + length :])) <= 2
