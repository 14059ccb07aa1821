"""`ai.onnx.ml`: linear models, support vector machines and feature preparation.

They take a row of features for each sample, and a vector as a single sample.
"""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from onnxlint import (
    AttributeFault,
    Fault,
    IndexFault,
    InferenceContext,
    Operator,
)
from onnxlint.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Choices,
    Count,
    Interval,
    Lengths,
    LengthsAtLeast,
    OneOf,
    Operands,
    Requires,
    Since,
    Tolerated,
    When,
    among,
    between,
    check_indices,
    end_outside,
    leading,
    no_gaps,
    wrong_length,
)
from onnxlint.operators.kit import costs, scores
from onnxlint.operators.kit.extremes import is_fed
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, left_open, one_of
from onnxlint.operators.kit.results import like
from onnxlint.operators.kit.rows import along_last_axis
from onnxlint.phrases import counted

FEATURES = Operands(X="features | batch features")

_MOST_LISTED = 64  # Categories with gaps between them, in a requirement.

POST_TRANSFORM = Choices(post_transform="NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT")


def class_count(op: InferenceContext) -> int:
    names = ("classlabels_strings", "classlabels_ints", "classlabels_int64s")
    return max(len(op.attr(name, ())) for name in names)


def samples(op: InferenceContext) -> Dim:
    return 1 if op.rank() == 1 else op.size(0, 0, rank=2)


def regression(targets: Callable[[InferenceContext], int | None]) -> Step:
    return lambda op: op.output(0, None, [samples(op), targets(op) or UNKNOWN])


def classification(op: InferenceContext) -> None:
    scores = classes = class_count(op)
    if op.attr("vectors_per_class", None) and not op.attr("prob_a", None) and classes > 2:
        scores = (
            classes * (classes - 1) // 2
        )  # Without probabilities, one for each pair of classes.
    op.output(0, None, [samples(op)])
    op.output(1, None, [samples(op), scores or UNKNOWN])


def _per_feature(
    name: str,
    rows: Callable[[InferenceContext], int] = lambda _: 1,
    noun: str = "",
    surplus: Callable[[InferenceContext], float] = lambda _: 0,
    axis: int = -1,
) -> Step:
    """A list has `rows` values for each feature. Runtimes ignore up to `surplus` more."""

    def step(op: InferenceContext) -> None:
        length, features, each = op.list_length(name), op.size(0, axis), rows(op)
        if length is None or not each:
            return
        least, most = max(length - surplus(op), 0), length // each
        if least > (most - 1) * each:
            fits = least <= most * each and op.require_equal(features, most, 0)
        else:
            fits = op.require_at_most(features, most, 0, because=f"for the length of {name}")
        if not fits and isinstance(features, int):
            why = f"{op.describe(0)} has {counted(features, 'feature')}"
            why += f", times {counted(each, noun)}" if noun else ""
            raise wrong_length(op, name, length, (each * features, why))
        if not fits:
            message = f"has {counted(length, 'value')} in {name}, which fit no {op.describe(0)}"
            raise AttributeFault(message, f"give {name} {each} for each feature", key=name)

    return step


def _coefficients(rows: Callable[[InferenceContext], int], noun: str) -> list[Step]:
    return [
        _per_feature("coefficients", rows, noun, surplus=lambda _: math.inf),
        Tolerated(_per_feature("coefficients", rows, noun)),
    ]


def _column_for_each_label(op: InferenceContext) -> None:
    labels = len(op.attr("classlabels_strings") or op.attr("classlabels_int64s"))
    if not op.require_equal(columns := op.size(0, -1), labels, 0):
        given = counted(columns, "column") if isinstance(columns, int) else f"{columns} columns"
        raise AttributeFault(
            f"has {counted(labels, 'label')}, but gets {given} from {op.describe(0)}",
            "feed a column for each label; a binary classifier needs both 1 - p and p",
        )


def _one_or_per_feature(*names: str) -> Step:
    """Whatever the rank, ONNX Runtime looks for the features right behind the batch."""

    def step(op: InferenceContext) -> None:
        for name in names:
            if (op.list_length(name) or 1) > 1:
                _per_feature(name, axis=0 if op.rank() == 1 else 1)(op)

    return step


def _known_categories(op: InferenceContext) -> None:
    """With zeros = 0, any other element stops the run."""
    categories = sorted(set(op.attr("cats_int64s", ())))
    if not categories:  # Strings are not followed.
        op.constant(0)
        return
    span, because = Interval(categories[0], categories[-1]), "for its categories"
    has_gaps = categories[-1] - categories[0] >= len(categories)
    if not has_gaps and "int" in (op.dtype(0) or "") and op.require_within(0, *span[:2], because):
        return
    unknown = (np.setdiff1d(known.astype(int), categories) for known in op.chunks("X"))
    strays = [stray for found in unknown for stray in found[:1]]
    if not strays and (ends := op.extremes(0)) and not op.stored(0):
        if has_gaps and is_fed(ends) and len(categories) <= _MOST_LISTED:
            # Each element that is declared of an input may be its greatest.
            op.require(one_of(ends.high, *categories), because=because)
        elif (end := end_outside(op, 0, ends, span, because)) is not None:
            strays.append(end)
        elif has_gaps:
            left_open(op)
    if strays:
        raise IndexFault(
            f"has zeros = 0 and no category for {strays[0]}, which is in {op.describe(0)}",
            "add the category, or set zeros to 1 to encode it as all zeros",
        )


def _classifier_rows(op: InferenceContext) -> int:
    """A classifier of two classes may have one row of coefficients for both."""
    return op.list_length("intercepts") or class_count(op)


def _whole_rows(op: InferenceContext) -> None:
    rows, length = _classifier_rows(op), len(op.attr("coefficients"))
    if rows and length % rows:
        message = f"has {length} coefficients, which do not make {rows} rows of one length"
        raise AttributeFault(message, "give each class a coefficient for each feature")


def _scores(op: InferenceContext) -> Count:
    rows = _classifier_rows(op)
    return (
        (2, "one score tells two classes apart") if rows == 1 else (rows, "one for each intercept")
    )


def _vector_count(op: InferenceContext) -> int:
    return int(max(op.attr("n_supports", 0), 0) or sum(op.attr("vectors_per_class", ())))


def _class_pairs(op: InferenceContext) -> Count:
    classes = class_count(op)
    return classes * (classes - 1) // 2, f"one for each pair of its {classes} classes"


def _dual_coefficients(op: InferenceContext) -> Count:
    vectors, others = _vector_count(op), max(class_count(op) - 1, 1)
    return vectors * others, f"{others} for each of its {counted(vectors, 'support vector')}"


def _last_axis_indices(op: InferenceContext) -> None:
    if axes := op.rank():
        check_indices(op, "Y", axes - 1, from_end=False)


def _one_batch(op: InferenceContext) -> None:
    """A vector is one row."""
    shapes = [(p, shape) for p in op.given if (shape := op.shape(p))]
    rows = [(position, shape[0] if shape[1:] else 1) for position, shape in shapes]
    for (first, a), (second, b) in pairwise(rows):
        if not op.require_equal(a, b, first, second):
            message = f"gets {a} rows from {op.describe(first)}, but {b} from {op.describe(second)}"
            raise Fault(message, "give every input the same batch size")


def _keys(op: InferenceContext) -> Count | None:
    length = next(filter(None, (op.list_length(name) for name in _KEYS)), None)
    return None if length is None else (length, "one for each key")


_KEYS = ("keys_strings", "keys_int64s", "keys_floats", "keys_tensor")

_VALUES = ("values_strings", "values_int64s", "values_floats", "values_tensor")

_LABELS = OneOf("classlabels_strings", "classlabels_ints")

_SVM: list[Step] = [
    FEATURES,
    Requires("coefficients", "rho"),
    Bounds(vectors_per_class=NON_NEGATIVE),
    Tolerated(Bounds(n_supports=NON_NEGATIVE)),
    When(
        lambda op: op.attr("kernel_params"),
        Lengths(kernel_params=lambda _: (3, "gamma, coef0 and degree")),
    ),
    When(
        _vector_count,
        Requires("support_vectors"),
        _per_feature("support_vectors", _vector_count, "support vector"),
        LengthsAtLeast(coefficients=_dual_coefficients),
    ),
    Choices(kernel_type="LINEAR POLY RBF SIGMOID"),
    POST_TRANSFORM,
]


def _dict_vectorizer(op: InferenceContext) -> None:
    vocabulary = op.attr("string_vocabulary", None) or op.attr("int64_vocabulary", None)
    op.output(0, None, [1, len(vocabulary) if vocabulary else UNKNOWN])


def _extracted(op: InferenceContext) -> None:
    shape, indices = op.shape(0), op.shape(1)
    if shape and len(shape) > 1:
        op.output(0, None, [*shape[:-1], UNKNOWN if indices is None else math.prod(indices)])
    else:  # ONNX keeps a vector a vector, and ONNX Runtime makes it a row.
        op.output(0, None, None, exact=True)


extractor = Operator(
    "ai.onnx.ml::ArrayFeatureExtractor",
    Operands(X="... features"),
    _last_axis_indices,
    result=_extracted,
    roles={"table": [0]},
    values=among(0),
    axes=along_last_axis,
)
binarizer = Operator("ai.onnx.ml::Binarizer", values=between(0, 1), axes=leading())
cast_map = Operator(
    "ai.onnx.ml::CastMap",
    Choices(cast_to="TO_FLOAT TO_STRING TO_INT64", map_form="DENSE SPARSE"),
    When(lambda op: op.attr("map_form") == "SPARSE", Bounds(max_map=POSITIVE)),
)
category_mapper = Operator(
    "ai.onnx.ml::CategoryMapper",
    Requires("cats_strings", "cats_int64s"),
    Lengths(cats_int64s="cats_strings"),
)
dict_vectorizer = Operator(
    "ai.onnx.ml::DictVectorizer",
    Tolerated(OneOf("string_vocabulary", "int64_vocabulary")),
    result=_dict_vectorizer,
)
feature_vectorizer = Operator(
    "ai.onnx.ml::FeatureVectorizer",
    no_gaps,
    _one_batch,
    Requires("inputdimensions"),
    Bounds(inputdimensions=NON_NEGATIVE),
    Lengths(inputdimensions=lambda op: (len(op.node.inputs), "one for each input")),
    result=regression(lambda op: sum(op.attr("inputdimensions"))),
    values=among(zero=True),
)
imputer = Operator(
    "ai.onnx.ml::Imputer",
    OneOf("imputed_value_floats", "imputed_value_int64s"),
    Tolerated(_one_or_per_feature("imputed_value_floats", "imputed_value_int64s")),
    result=like(0),
    values=scores.imputed,
    axes=leading(),
)
label_encoder = Operator(
    "ai.onnx.ml::LabelEncoder",
    Since(2, Lengths(**dict.fromkeys(_VALUES, _keys))),
    result=like(0),
    values=scores.encoded,
    axes=leading(),
)
linear_classifier = Operator(
    "ai.onnx.ml::LinearClassifier",
    FEATURES,
    When(lambda op: _classifier_rows(op) != 1, _LABELS),
    Tolerated(_LABELS),
    _whole_rows,
    *_coefficients(_classifier_rows, "score"),
    LengthsAtLeast(classlabels_strings=_scores, classlabels_ints=_scores),
    POST_TRANSFORM,
    macs=costs.linear_model,
    learned=["coefficients", "intercepts"],
    values=scores.scored(scores.linear, scores.fewer_than_two("intercepts")),
    axes=leading(),
)
linear_regressor = Operator(
    "ai.onnx.ml::LinearRegressor",
    FEATURES,
    Requires("coefficients"),
    Bounds(targets=POSITIVE),
    *_coefficients(lambda op: op.attr("targets"), "target"),
    Tolerated(Lengths(intercepts=lambda op: (op.attr("targets"), "one for each target"))),
    POST_TRANSFORM,
    result=regression(lambda op: op.attr("targets")),
    macs=costs.linear_model,
    learned=["coefficients", "intercepts"],
    values=scores.scored(scores.linear, scores.fewer_than_two("targets")),
    axes=leading(),
)
normalizer = Operator(
    "ai.onnx.ml::Normalizer",
    Choices(norm="MAX L1 L2"),
    FEATURES,
    result=like(0),
    values=scores.normalized,
    axes=leading(),
)
one_hot_encoder = Operator(
    "ai.onnx.ml::OneHotEncoder",
    OneOf("cats_strings", "cats_int64s"),
    When(lambda op: not op.attr("zeros"), _known_categories),
    values=between(0, 1),
    axes=leading(),
)
svm_classifier = Operator(
    "ai.onnx.ml::SVMClassifier",
    _LABELS,
    *_SVM,
    When(lambda op: op.attr("prob_a") or op.attr("prob_b"), Requires("prob_a", "prob_b")),
    Lengths(prob_b="prob_a"),
    When(
        _vector_count,
        Lengths(vectors_per_class=lambda op: (class_count(op), "one for each class label")),
        LengthsAtLeast(rho=_class_pairs),
        When(lambda op: op.attr("prob_a"), LengthsAtLeast(prob_a=_class_pairs)),
    ),
    When(
        lambda op: not _vector_count(op),
        _per_feature("coefficients", class_count, "score", lambda op: class_count(op) - 1),
    ),
    result=classification,
    macs=costs.uncounted,
    learned=["coefficients", "support_vectors", "rho"],
    values=scores.scored(scores.kernel_sums, is_single=lambda _: True),
    axes=leading(),
)
svm_regressor = Operator(
    "ai.onnx.ml::SVMRegressor",
    *_SVM,
    When(lambda op: not _vector_count(op), _per_feature("coefficients")),
    result=regression(lambda op: 1),
    macs=costs.uncounted,
    learned=["coefficients", "support_vectors", "rho"],
    values=scores.scored(scores.kernel_sums, is_single=lambda _: True),
    axes=leading(),
)
scaler = Operator(
    "ai.onnx.ml::Scaler",
    Requires("scale", "offset"),
    Lengths(offset="scale"),
    _one_or_per_feature("scale"),
    result=like(0),
    learned=["offset", "scale"],
    values=scores.scaled,
    axes=leading(),
)
zip_map = Operator(
    "ai.onnx.ml::ZipMap",
    OneOf("classlabels_strings", "classlabels_int64s"),
    FEATURES,
    _column_for_each_label,
    values=among(0),
)
