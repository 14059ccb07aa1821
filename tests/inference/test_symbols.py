import operator
import pickle
import random

import pytest

from onnxlint import limits
from onnxlint.inference import solving, symbols
from onnxlint.inference.symbols import add, floor_divide, minimum, multiply, subtract


def test_equal_polynomials_have_one_spelling():
    square = multiply(add("b", "a"), add("a", "b"))
    assert square == "a*a+2*a*b+b*b"
    assert subtract(add("n", 1), "n") == 1
    assert subtract(add("n", 1), 1) == "n"


def test_a_name_that_looks_like_a_formula_stays_one_size():
    assert multiply("past + 1", 2) == "2*(past + 1)"
    assert symbols.names_in(multiply("past + 1", 2)) == {"past + 1"}


def test_unknown_spreads_except_through_zero():
    assert add("n", None) is None
    assert multiply(None, 0) == 0
    assert floor_divide("n", 0) is None


def test_division():
    assert floor_divide(multiply("n", 6), 3) == "2*n"
    assert floor_divide(multiply("n", "t"), "t") == "n"
    assert floor_divide("n", "t") is None
    assert floor_divide(multiply("n", 2), 4) == "n//2"
    assert symbols.ceil_divide(symbols.ceil_divide("n", 2), 2) == "(n+3)//4"
    assert floor_divide(multiply("n", -1), 4) == "-((n+3)//4)"


def test_order_is_claimed_only_where_it_is_certain():
    assert symbols.at_most("n", add("n", "t"))
    assert symbols.at_most(minimum("n", 512), 512)
    assert not symbols.at_most(1, "n")
    assert not symbols.is_nonnegative(subtract("n", 1))
    assert symbols.is_nonnegative(symbols.as_size(subtract("n", 1)))


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [(1, "n", "n"), ("n", 5, 5), ("n", "t", None), (None, 1, None), (minimum("n", 512), "n", "n")],
)
def test_broadcasting(a, b, result):
    assert symbols.broadcast_dim(a, b) == symbols.broadcast_dim(b, a) == result


def test_an_expression_past_the_limit_is_unknown():
    assert add("a" * limits.SYMBOL_LENGTH, 1) is None
    assert symbols.product(add(f"n{i}", 1) for i in range(60)) is None


def test_an_expression_is_pickled_as_plain_text():
    assert type(pickle.loads(pickle.dumps(floor_divide("n", 2)))) is str


def test_random_arithmetic_agrees_with_numbers():
    rng = random.Random(0)
    pairs = [(add, operator.add), (subtract, operator.sub), (multiply, operator.mul)]
    pairs += [(minimum, min), (symbols.maximum, max)]
    known = 0
    for _ in range(400):
        values = {"n": rng.randrange(30), "t": rng.randrange(30)}
        pool = [*values.items(), (3, 3), (-2, -2)]
        for _ in range(6):
            (a, x), (b, y) = pool[-1] if pool[4:] else pool[0], rng.choice(pool)
            symbolic, numeric = rng.choice(pairs)
            if rng.random() < 0.4:
                b = y = rng.randint(1, 6)
                symbolic, numeric = floor_divide, operator.floordiv
            if (result := symbolic(a, b)) is not None:
                assert solving.evaluate(result, values) == numeric(x, y), result
                assert numeric(x, y) >= 0 or not symbols.is_nonnegative(result)
                pool.append((result, numeric(x, y)))
                known += 1
    assert known > 2000


def test_solutions():
    assert solving.solutions(add(multiply("n", 2), 1), 7) == range(3, 4)
    assert not solving.solutions(multiply("n", 2), 7)
    assert solving.solutions(floor_divide("n", 4), 2) == range(8, 12)
    assert solving.solutions(multiply("n", "t"), 6) is None
    assert solving.solutions(subtract(9, "n"), 6) is None
