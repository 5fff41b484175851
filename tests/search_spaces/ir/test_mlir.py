import pytest

from search_spaces.errors import InputError
from search_spaces.ir.mlir import scan

TEXT = """!t = !x.type<f32, 4>
#set = affine_set<(d0)[s0] : (d0 >= s0, d0 <= 9)>
func.func @"a name"(%a: !t) -> !t {
  %r:2, %s = // a } comment
    x.op %a {flag, n = 3 : i32, text = "}"} : !t -> (i32, !t)
  "x.generic"(%s) <{kind = #x.kind<Fast>}> ({
  ^bb0(%i: index, %j: index):
    x.yield
  }, {}) : (i32) -> ()
  return %r#1 : !t
}
!t = i64
!u = !x.other
!t = !u
x.last : !t
"""


def named(name):
    return next(op for op in scan(TEXT, deepest=9).walk() if op.name == name)


def test_each_op_has_its_line_and_its_span_of_the_source():
    ops = [op for op in scan(TEXT, deepest=9).walk() if not op.is_alias]
    assert [(op.name, op.line) for op in ops] == [
        ("func.func", 3),
        ("x.op", 4),
        ("x.generic", 6),
        ("^bb0", 7),
        ("x.yield", 8),
        ("return", 10),
        ("x.last", 15),
    ]
    assert TEXT[ops[5].start : ops[5].end] == "return %r#1 : !t"
    assert [TEXT[region.start : region.end] for region in ops[2].regions][1:] == ["{}"]


def test_an_op_can_be_read_as_text_or_as_tokens():
    op = named("x.op")
    assert (op.results, op.operands) == (["%r#0", "%r#1", "%s"], ["%a"])
    assert [op.word(name) for name in op.attributes] == ["true", "3", "}"]
    assert [[each[0].text for each in side] for side in op.types] == [
        ["!x.type<f32, 4>"],
        ["i32", "!x.type<f32, 4>"],
    ]
    assert named("func.func").symbol == "a name"


def test_the_generic_forms_regions_are_no_part_of_its_tokens():
    op = named("x.generic")
    assert [token.text for token in op.tokens] == ["(", "<", ":", "(", "->", "("]
    assert (op.is_generic, op.word("kind")) == (True, "fast")
    assert op.regions[0].arguments == ["%i", "%j"]


def test_an_alias_stands_for_its_latest_type_and_keeps_its_own_span():
    token = named("x.last").tokens[-1]
    assert (token.text, TEXT[token.start : token.end]) == ("!x.other", "!t")


def test_stray_text_is_refused_or_skipped():
    text = "A loop (quoted):\nx.loop {\n  ...\n  x.op\n}"
    with pytest.raises(InputError, match='line 1: "A" begins no op'):
        scan(text, deepest=9)
    found = scan(text, deepest=9, skip_stray_text=True)
    assert [op.name for op in found.walk()] == ["x.loop", "x.op"]
