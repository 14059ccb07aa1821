import operator
import random

import pytest

from onnxlint import Size, limits
from onnxlint.inference.known import named
from onnxlint.symbolic import periods
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import Variable
from onnxlint.symbolic.size import UNKNOWN, high, low, within
from onnxlint.symbolic.spelling import Speller

a, b, n, t = map(named, "abnt")


def test_equal_polynomials_are_equal_and_have_one_spelling():
    assert (b + a) * (a + b) == a * a + b * (2 * a + b)
    assert str((b + a) * (a + b)) == "a*a+2*a*b+b*b"
    assert (n + 1) - n == 1
    assert (n + 1) - 1 == n


def test_a_name_that_looks_like_a_formula_stays_one_size():
    assert str(named("past + 1") * 2) == "2*(past + 1)"
    assert named("n+1") != n + 1
    assert named("n+1") // 2 != (n + 1) // 2


def test_unknown_spreads_except_through_zero():
    assert n + UNKNOWN is 3 - UNKNOWN is n // 0 is UNKNOWN % 2 is Size.equal(UNKNOWN, 1) is UNKNOWN
    assert UNKNOWN * 0 == 0


@pytest.mark.parametrize(
    ("size", "spelt"),
    [
        (6 * n // 3, "2*n"),
        (n * t // t, "n"),
        ((n + 1) * (t + 2) * 4 // (t + 2), "4*n+4"),
        (n // t, "n//t"),
        (2 * n // 4, "n//2"),
        (((n + 1) // 2 + 1) // 2, "(n+3)//4"),
        (-n // 4, "-((n+3)//4)"),
        (n + (7 - n % 7) % 7, "7*((n+6)//7)"),
        (Size.maximum(Size.maximum(n // 2, 1) // 2, 1), "max(1,n//4)"),
    ],
)
def test_division(size, spelt):
    assert str(size) == spelt


def test_order_is_claimed_only_where_it_is_certain():
    assert Size.at_most(n, n + t) is True
    assert Size.at_most(Size.minimum(n, 512), 512) is True
    assert Size.at_most(n // 2, n) is True
    assert Size.at_most(n + 1, n // 2) is False
    assert str(Size.at_most(1, n)) == "1 <= n"
    assert Size.at_most(0, within(n - 1, 0)) is True
    assert Size.equal(2 * n, 7) is False


@pytest.mark.parametrize(
    ("x", "y", "result"),
    [(1, n, n), (n, 5, 5), (UNKNOWN, 1, UNKNOWN), (UNKNOWN, 5, 5), (Size.minimum(n, 512), n, n)],
)
def test_broadcasting(x, y, result):
    assert Size.broadcast(x, y) == Size.broadcast(y, x) == result


def test_a_formula_past_the_limit_is_unknown():
    assert named("a" * limits.FORMULA_LENGTH) + 1 is UNKNOWN
    product = 1
    for index in range(60):
        product *= named(f"n{index}") + 1
    assert product is UNKNOWN


def random_sizes(rng, values):
    """Formulas, each with the number that it stands for."""
    pairs = [(each, each) for each in (operator.add, operator.sub, operator.mul)]
    pairs += [(Size.minimum, min), (Size.maximum, max)]
    pairs += [(Size.at_most, operator.le), (Size.equal, operator.eq)]
    pool = [*((named(name), value) for name, value in values.items()), (3, 3), (-2, -2)]
    last = pool[0]
    for _ in range(6):
        (left, x), (right, y) = last, rng.choice(pool)
        symbolic, numeric = rng.choice(pairs)
        if rng.random() < 0.4:
            right = y = rng.randint(1, 6)
            symbolic = numeric = rng.choice([operator.floordiv, operator.mod])
        pool.append(last := (symbolic(left, right), numeric(x, y)))
        yield last


def test_random_arithmetic_agrees_with_numbers_and_with_its_python():
    rng = random.Random(0)
    for _ in range(500):
        values = {"n": rng.randrange(30), "t": rng.randrange(30)}
        evaluate = Evaluator({Variable("named", name): each for name, each in values.items()})
        for size, number in random_sizes(rng, values):
            assert evaluate(size) == eval(Speller(as_python=True)(size), {}, values) == number, size
            assert low(size) <= number <= high(size)


def test_periods_agree_with_trying_each_value():
    rng, solved = random.Random(1), 0
    for _ in range(1000):
        *_, (size, _) = random_sizes(rng, {"n": 0})
        condition = rng.choice([Size.at_most, Size.equal])(size, rng.randrange(12))
        if isinstance(condition, Size) and (found := periods.stretches((condition,))):
            solved += 1
            for value in (*range(100), 10**6, 10**9 + 7):
                [(start, _, pattern)] = (s for s in found if s.start <= value < s.stop)
                holds = Evaluator({Variable("named", "n"): value})(condition)
                assert pattern[(value - start) % len(pattern)] == holds, (condition, value)
    assert solved > 100
