"""An equality of two areas, as one for each side."""

from collections.abc import Sequence
from fractions import Fraction

from onnxlint.symbolic import periods
from onnxlint.symbolic.evaluation import at
from onnxlint.symbolic.formula import Form
from onnxlint.symbolic.rewriting import Box
from onnxlint.symbolic.size import Dim, Size, cancel, from_terms, negation

_ANY_PERIOD = 2**16 * 3**4 * 5**2 * 7**2 * 11 * 13


def by_sides(condition: Size, box: Box) -> Sequence[Dim]:
    """An area equals that of its padded sides only where each side needs no padding."""
    if condition.form is not Form.ZERO or len(condition.variables) < 2:
        return [condition]
    terms = condition.parts[0].terms
    positive = from_terms({atoms: factor for atoms, factor in terms.items() if factor > 0})
    left, right = cancel(positive, positive - condition.parts[0])
    reduced = Size.equal(left, right)
    if not isinstance(reduced, Size) or reduced.form is not Form.ZERO:
        return [reduced]
    difference = reduced.parts[0]
    areas = [atoms for atoms in difference.terms if len(atoms) == 2]
    if len(areas) != 2 or any(len(atom.variables) != 1 for atom in difference.parts):
        return [reduced]
    (h, w), (other_h, other_w) = (_sides(difference, atoms) for atoms in areas)
    scale, other_scale = (difference.terms[atoms] for atoms in areas)
    if h * w * other_scale + other_h * other_w * scale != difference * scale * other_scale:
        return [reduced]
    pairs = [_of_one_slope(h, other_h), _of_one_slope(w, other_w)]
    is_balanced = _slope(h) * _slope(w) * other_scale == -_slope(other_h) * _slope(other_w) * scale
    for ordered in (pairs, [pair[::-1] for pair in pairs]) if is_balanced else ():
        if all(_always(Size.at_most(0, a) & Size.at_most(a, b), box) for a, b in ordered):
            return [Size.equal(*pair) for pair in pairs]
    return [reduced]


def _always(condition: Dim, box: Box) -> bool:
    if not isinstance(condition, Size) or len(condition.variables) != 1:
        return condition == 1
    found = periods.stretches((negation(condition),))
    return found is not None and not periods.ends(found, *box[min(condition.variables)])


def _sides(difference: Size, area: tuple[Size, ...]) -> tuple[Dim, Dim]:
    """The factors of which a term and its lower terms are the product, times its coefficient."""
    h, w = sorted(area, key=lambda atom: min(atom.variables))
    scale, lower = difference.terms[area], difference.terms.get
    sign = 1 if scale > 0 else -1
    return (h * scale + lower((w,), 0)) * sign, (w * scale + lower((h,), 0)) * sign


def _slope(size: Dim) -> Fraction:
    return Fraction(at(size, 2 * _ANY_PERIOD) - at(size, _ANY_PERIOD), _ANY_PERIOD)


def _of_one_slope(a: Dim, b: Dim) -> tuple[Dim, Dim]:
    ratio = _slope(a) / _slope(b) if _slope(a) and _slope(b) else Fraction(1)
    return a * ratio.denominator, b * ratio.numerator
