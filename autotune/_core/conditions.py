"""What a space says that rules may test, and must test, as checked expressions."""

from collections.abc import Sequence

from autotune._core.context import Context
from search_spaces.errors import at, unknown
from search_spaces.expressions.conditions import folded, with_safe_divisions
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import Expression, Operation, all_of, compare, names
from search_spaces.fields import Config, Problem
from search_spaces.space import SearchSpace


def _checked(space: SearchSpace, given: Expression | str, what: str) -> Expression:
    if not isinstance(given, str):
        return given
    columns = [field.name for field in space.problem_fields]
    with at(f'space "{space.name}", {what}'):
        expression = parse(given)
        for name in sorted(names(expression) - set(columns)):
            raise unknown("name", name, columns)
    return expression


def features_of(space: SearchSpace) -> list[Expression]:
    return [_checked(space, feature, "features") for feature in space.features()]


def cost_terms_of(context: Context, config: Config) -> dict[str, Expression]:
    offered = context.space.cost_terms(config, context.target)
    return {name: _checked(context.space, term, "cost_terms") for name, term in offered.items()}


def guard_of(context: Context, config: Config, problem: Problem) -> Expression | None:
    """None where the space cannot say."""
    guard = context.space.guard(config, problem, context.target, context.options)
    if guard is None:
        return None
    return with_safe_divisions(folded(_checked(context.space, guard, "guard")))


def one_of(space: SearchSpace, problems: Sequence[Problem]) -> Expression:
    """The condition that only these problems meet."""
    tests = [
        [compare(f.name, "==", problem.get(f.name, f.default)) for f in space.problem_fields]
        for problem in problems
    ]
    shared = [test for test in tests[0] if all(test in own for own in tests)]
    each = tuple(all_of(test for test in own if test not in shared) for own in tests)
    return all_of([*shared, Operation("or", each)] if len(each) > 1 else shared)
