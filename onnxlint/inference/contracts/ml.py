"""Contracts of `ai.onnx.ml`: linear models, support vector machines and feature preparation."""

from itertools import pairwise

from onnxlint.inference.contracts.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Choices,
    Clause,
    Contracts,
    Lengths,
    LengthsAtLeast,
    OneOf,
    Operands,
    Requires,
    Since,
    Tolerated,
    When,
    no_gaps,
)
from onnxlint.inference.contracts.clauses.attributes import Count, wrong_length
from onnxlint.inference.contracts.clauses.named import dim_of, length_of, rank
from onnxlint.inference.contracts.clauses.numbers import check_indices
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, show
from onnxlint.phrases import counted

FEATURES = Operands(X="features | batch features")
POST_TRANSFORM = Choices(post_transform="NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT")


def feature_count(site: Site) -> int | None:
    size = dim_of(site, 0, -1)
    return size if isinstance(size, int) else None


def class_count(site: Site) -> int:
    names = ("classlabels_strings", "classlabels_ints", "classlabels_int64s")
    return max(len(site.attr(name, ())) for name in names)


def _per_feature(site: Site, rows: int = 1, noun: str = "") -> Count | None:
    features = feature_count(site)
    if features is None:
        return None
    each = f"{site.describe(0)} has {counted(features, 'feature')}"
    return rows * features, f"{each}, times {counted(rows, noun)}" if noun else each


def _one_or_per_feature(*names: str) -> Clause:
    def clause(site: Site) -> None:
        for name in names:
            length, count = length_of(site, name) or 1, _per_feature(site)
            if count and rank(site) in (1, 2) and length not in (1, count[0]):
                raise wrong_length(site, name, length, count)

    return clause


def _classifier_rows(site: Site) -> int:
    """A classifier of two classes may have one row of coefficients for both."""
    return length_of(site, "intercepts") or class_count(site)


def _classifier_coefficients(site: Site) -> Count | None:
    return _per_feature(site, _classifier_rows(site), "score")


def _whole_rows(site: Site) -> None:
    rows, length = _classifier_rows(site), len(site.attr("coefficients"))
    if rows and length % rows:
        message = f"has {length} coefficients, which do not make {rows} rows of one length"
        raise Fault(Kind.ATTRIBUTE_VALUE, message, "give each class a coefficient for each feature")


def _scores(site: Site) -> Count:
    rows = _classifier_rows(site)
    return (
        (2, "one score tells two classes apart") if rows == 1 else (rows, "one for each intercept")
    )


def _vector_count(site: Site) -> int:
    return int(max(site.attr("n_supports", 0), 0) or sum(site.attr("vectors_per_class", ())))


def _support_vectors(site: Site) -> Count | None:
    return _per_feature(site, _vector_count(site), "support vector")


def _class_pairs(site: Site) -> Count:
    classes = class_count(site)
    return classes * (classes - 1) // 2, f"one for each pair of its {classes} classes"


def _dual_coefficients(site: Site) -> Count:
    vectors, others = _vector_count(site), max(class_count(site) - 1, 1)
    return vectors * others, f"{others} for each of its {counted(vectors, 'support vector')}"


def _linear_svm(site: Site) -> None:
    """Runtimes ignore coefficients that are too few to make another feature."""
    length, classes = len(site.attr("coefficients")), class_count(site)
    if (count := _per_feature(site, classes, "score")) and not 0 <= length - count[0] < classes:
        raise wrong_length(site, "coefficients", length, count)


def _last_axis_indices(site: Site) -> None:
    if axes := rank(site):
        check_indices(site, "Y", axes - 1, from_end=False)


def _one_batch(site: Site) -> None:
    """A vector is one row."""
    shapes = [(p, shape) for p in site.present() if (shape := site.shape(p))]
    rows = [(position, shape[0] if shape[1:] else 1) for position, shape in shapes]
    for (first, a), (second, b) in pairwise(rows):
        if not site.can_equal(a, b, first, second):
            message = (
                f"gets {show(a)} rows from {site.describe(first)}, but {show(b)} from "
                f"{site.describe(second)}"
            )
            raise Fault(Kind.OPERAND, message, "give every input the same batch size")


def _keys(site: Site) -> Count | None:
    length = next(filter(None, (length_of(site, name) for name in _KEYS)), None)
    return None if length is None else (length, "one for each key")


_KEYS = ("keys_strings", "keys_int64s", "keys_floats", "keys_tensor")
_VALUES = ("values_strings", "values_int64s", "values_floats", "values_tensor")
_LABELS = OneOf("classlabels_strings", "classlabels_ints")
_SVM: list[Clause] = [
    FEATURES,
    Requires("coefficients", "rho"),
    Bounds(vectors_per_class=NON_NEGATIVE),
    Tolerated(Bounds(n_supports=NON_NEGATIVE)),
    When(
        lambda site: site.attr("kernel_params"),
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

CONTRACTS: Contracts = {
    "ArrayFeatureExtractor": [Operands(X="... features"), _last_axis_indices],
    "CastMap": [
        Choices(cast_to="TO_FLOAT TO_STRING TO_INT64", map_form="DENSE SPARSE"),
        When(lambda site: site.attr("map_form") == "SPARSE", Bounds(max_map=POSITIVE)),
    ],
    "CategoryMapper": [
        Requires("cats_strings", "cats_int64s"),
        Lengths(cats_int64s="cats_strings"),
    ],
    "DictVectorizer": [Tolerated(OneOf("string_vocabulary", "int64_vocabulary"))],
    "FeatureVectorizer": [
        no_gaps,
        _one_batch,
        Requires("inputdimensions"),
        Bounds(inputdimensions=NON_NEGATIVE),
        Lengths(inputdimensions=lambda site: (len(site.node.inputs), "one for each input")),
    ],
    "Imputer": [
        OneOf("imputed_value_floats", "imputed_value_int64s"),
        Tolerated(_one_or_per_feature("imputed_value_floats", "imputed_value_int64s")),
    ],
    "LabelEncoder": [Since(2, Lengths(**dict.fromkeys(_VALUES, _keys)))],
    "LinearClassifier": [
        FEATURES,
        When(lambda site: _classifier_rows(site) != 1, _LABELS),
        Tolerated(_LABELS),
        _whole_rows,
        LengthsAtLeast(coefficients=_classifier_coefficients),
        LengthsAtLeast(classlabels_strings=_scores, classlabels_ints=_scores),
        POST_TRANSFORM,
    ],
    "LinearRegressor": [
        FEATURES,
        Requires("coefficients"),
        Bounds(targets=POSITIVE),
        LengthsAtLeast(
            coefficients=lambda site: _per_feature(site, site.attr("targets"), "target")
        ),
        Tolerated(Lengths(intercepts=lambda site: (site.attr("targets"), "one for each target"))),
        POST_TRANSFORM,
    ],
    "Normalizer": [Choices(norm="MAX L1 L2"), FEATURES],
    "OneHotEncoder": [OneOf("cats_strings", "cats_int64s")],
    "SVMClassifier": [
        _LABELS,
        *_SVM,
        When(lambda site: site.attr("prob_a") or site.attr("prob_b"), Requires("prob_a", "prob_b")),
        Lengths(prob_b="prob_a"),
        When(
            _vector_count,
            Lengths(vectors_per_class=lambda site: (class_count(site), "one for each class label")),
            LengthsAtLeast(rho=_class_pairs),
            When(lambda site: site.attr("prob_a"), LengthsAtLeast(prob_a=_class_pairs)),
        ),
        When(
            lambda site: not _vector_count(site),
            _linear_svm,
        ),
    ],
    "SVMRegressor": [
        *_SVM,
        When(lambda site: not _vector_count(site), Lengths(coefficients=_per_feature)),
    ],
    "Scaler": [Requires("scale", "offset"), Lengths(offset="scale"), _one_or_per_feature("scale")],
    "ZipMap": [
        OneOf("classlabels_strings", "classlabels_int64s"),
        FEATURES,
        Lengths(classlabels_strings=_per_feature, classlabels_int64s=_per_feature),
    ],
}
