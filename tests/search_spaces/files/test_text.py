import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from search_spaces.errors import InputError
from search_spaces.files.text import decode

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), min_size=1)


@given(TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
@example("name,n\n∑x²,4096\n", "utf-8")
@example("name,n\n#!%@,1\n", "utf-8")
@example("\x1b[31mfailed\x1b[0m\n", "utf-8")
@example("# coding: cp1252\né", "utf-8")
def test_unicode_is_never_misread_however_short_or_odd(text, encoding):
    decoded = decode(text.encode(encoding))
    assert decoded.text == text
    assert decoded.text.encode(decoded.encoding) == text.encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("rows", [0, 2**20])
def test_one_symbol_at_the_end_of_a_file_is_read(encoding, rows):
    text = "plain,4096\n" * rows + "5 µs €"
    assert decode(text.encode(encoding)).text == text


def test_bytes_of_any_other_encoding_can_be_written_back():
    data = "// 行列、積".encode("shift_jis")
    decoded = decode(data)
    assert decoded.text.encode(decoded.encoding) == data


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(64), "m,n\n1,2\n".encode("utf-16-le")]
)
def test_binary_and_unmarked_utf16_are_refused_with_a_way_out(data):
    with pytest.raises(InputError, match=r"this is not a text file\..* save it as UTF-8"):
        decode(data)


def test_a_built_in_target_loads_without_detecting_its_encoding():
    code = """import sys
from search_spaces.target import load_target
load_target("gpu", "mi300x")
print("charset_normalizer" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
