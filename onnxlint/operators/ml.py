"""`ai.onnx.ml`: linear models, support vector machines and feature preparation.

They take a row of features for each sample, and a vector as a single sample.
"""

import math
from collections.abc import Callable
from itertools import pairwise

from onnxlint import AttributeFault, Fault, InferenceContext, Operator
from onnxlint.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Choices,
    Count,
    Lengths,
    LengthsAtLeast,
    OneOf,
    Operands,
    Requires,
    Since,
    Tolerated,
    When,
    check_indices,
    no_gaps,
    wrong_length,
)
from onnxlint.operators.kit import costs
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step
from onnxlint.operators.kit.results import like
from onnxlint.phrases import counted

FEATURES = Operands(X="features | batch features")

POST_TRANSFORM = Choices(post_transform="NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT")


def feature_count(op: InferenceContext) -> int | None:
    size = op.size(0, -1)
    return size if isinstance(size, int) else None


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


def _per_feature(op: InferenceContext, rows: int = 1, noun: str = "") -> Count | None:
    features = feature_count(op)
    if features is None:
        return None
    each = f"{op.describe(0)} has {counted(features, 'feature')}"
    return rows * features, f"{each}, times {counted(rows, noun)}" if noun else each


def _column_for_each_label(op: InferenceContext) -> None:
    labels = len(op.attr("classlabels_strings") or op.attr("classlabels_int64s"))
    if (columns := feature_count(op)) not in (None, labels):
        raise AttributeFault(
            f"has {counted(labels, 'label')}, but gets {counted(columns or 0, 'column')} from "
            f"{op.describe(0)}",
            "feed a column for each label; a binary classifier needs both 1 - p and p",
        )


def _one_or_per_feature(*names: str) -> Step:
    def step(op: InferenceContext) -> None:
        for name in names:
            length, count = op.list_length(name) or 1, _per_feature(op)
            if count and op.rank() in (1, 2) and length not in (1, count[0]):
                raise wrong_length(op, name, length, count)

    return step


def _classifier_rows(op: InferenceContext) -> int:
    """A classifier of two classes may have one row of coefficients for both."""
    return op.list_length("intercepts") or class_count(op)


def _classifier_coefficients(op: InferenceContext) -> Count | None:
    return _per_feature(op, _classifier_rows(op), "score")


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


def _support_vectors(op: InferenceContext) -> Count | None:
    return _per_feature(op, _vector_count(op), "support vector")


def _class_pairs(op: InferenceContext) -> Count:
    classes = class_count(op)
    return classes * (classes - 1) // 2, f"one for each pair of its {classes} classes"


def _dual_coefficients(op: InferenceContext) -> Count:
    vectors, others = _vector_count(op), max(class_count(op) - 1, 1)
    return vectors * others, f"{others} for each of its {counted(vectors, 'support vector')}"


def _linear_svm(op: InferenceContext) -> None:
    """Runtimes ignore coefficients that are too few to make another feature."""
    length, classes = len(op.attr("coefficients")), class_count(op)
    if (count := _per_feature(op, classes, "score")) and not 0 <= length - count[0] < classes:
        raise wrong_length(op, "coefficients", length, count)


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
        Lengths(support_vectors=_support_vectors),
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
)
binarizer = Operator("ai.onnx.ml::Binarizer")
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
)
imputer = Operator(
    "ai.onnx.ml::Imputer",
    OneOf("imputed_value_floats", "imputed_value_int64s"),
    Tolerated(_one_or_per_feature("imputed_value_floats", "imputed_value_int64s")),
    result=like(0),
)
label_encoder = Operator(
    "ai.onnx.ml::LabelEncoder", Since(2, Lengths(**dict.fromkeys(_VALUES, _keys))), result=like(0)
)
linear_classifier = Operator(
    "ai.onnx.ml::LinearClassifier",
    FEATURES,
    When(lambda op: _classifier_rows(op) != 1, _LABELS),
    Tolerated(_LABELS),
    _whole_rows,
    LengthsAtLeast(coefficients=_classifier_coefficients),
    LengthsAtLeast(classlabels_strings=_scores, classlabels_ints=_scores),
    POST_TRANSFORM,
    macs=costs.linear_model,
    learned=["coefficients", "intercepts"],
)
linear_regressor = Operator(
    "ai.onnx.ml::LinearRegressor",
    FEATURES,
    Requires("coefficients"),
    Bounds(targets=POSITIVE),
    LengthsAtLeast(coefficients=lambda op: _per_feature(op, op.attr("targets"), "target")),
    Tolerated(Lengths(intercepts=lambda op: (op.attr("targets"), "one for each target"))),
    POST_TRANSFORM,
    result=regression(lambda op: op.attr("targets")),
    macs=costs.linear_model,
    learned=["coefficients", "intercepts"],
)
normalizer = Operator("ai.onnx.ml::Normalizer", Choices(norm="MAX L1 L2"), FEATURES, result=like(0))
one_hot_encoder = Operator("ai.onnx.ml::OneHotEncoder", OneOf("cats_strings", "cats_int64s"))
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
        _linear_svm,
    ),
    result=classification,
    macs=costs.uncounted,
    learned=["coefficients", "support_vectors", "rho"],
)
svm_regressor = Operator(
    "ai.onnx.ml::SVMRegressor",
    *_SVM,
    When(lambda op: not _vector_count(op), Lengths(coefficients=_per_feature)),
    result=regression(lambda op: 1),
    macs=costs.uncounted,
    learned=["coefficients", "support_vectors", "rho"],
)
scaler = Operator(
    "ai.onnx.ml::Scaler",
    Requires("scale", "offset"),
    Lengths(offset="scale"),
    _one_or_per_feature("scale"),
    result=like(0),
    learned=["offset", "scale"],
)
zip_map = Operator(
    "ai.onnx.ml::ZipMap",
    OneOf("classlabels_strings", "classlabels_int64s"),
    FEATURES,
    _column_for_each_label,
)
