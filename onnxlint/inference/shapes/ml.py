"""Shapes of the ai.onnx.ml operators, where ONNX gives none or leaves sizes open.

They take a row of features for each sample, and a vector as a single sample.
"""

from collections.abc import Callable

from onnxlint.index.types import Dim
from onnxlint.inference import symbols
from onnxlint.inference.shapes.forms import Rule, like
from onnxlint.inference.site import Site


def _samples(site: Site) -> Dim:
    shape = site.shape(0)
    if not shape or len(shape) > 2:
        return None
    return shape[0] if len(shape) == 2 else 1


def _classes(site: Site) -> int | None:
    labels = (site.attr(f"classlabels_{kind}", None) for kind in ("strings", "ints", "int64s"))
    return next(map(len, filter(None, labels)), None)


def _regressor(targets: Callable[[Site], Dim]) -> Rule:
    return lambda site: site.give([_samples(site), targets(site)])


def _svm_classifier(site: Site) -> None:
    classes = _classes(site)
    votes = site.attr("vectors_per_class", None) and not site.attr("prob_a", None)
    # Without probabilities, there is a score for each pair of classes.
    scores = classes * (classes - 1) // 2 if votes and classes and classes > 2 else classes
    site.give([_samples(site)], 0)
    site.give([_samples(site), scores], 1)


def _tree_classifier(site: Site) -> None:
    site.give([_samples(site)], 0)
    site.give([_samples(site), _classes(site)], 1)


def _feature_vectorizer(site: Site) -> None:
    widths = site.attr("inputdimensions", None)
    site.give([_samples(site), sum(widths) if widths else None])


def _dict_vectorizer(site: Site) -> None:
    vocabulary = site.attr("string_vocabulary", None) or site.attr("int64_vocabulary", None)
    site.give([1, len(vocabulary) if vocabulary else None])


def _array_feature_extractor(site: Site) -> None:
    shape, indices = site.shape(0), site.shape(1)
    if shape and len(shape) > 1:
        site.give([*shape[:-1], None if indices is None else symbols.product(indices)])
    elif site.outputs[0]:  # ONNX keeps a vector a vector, and ONNX Runtime makes it a row.
        site.outputs[0] = site.outputs[0]._replace(shape=None)


_BY_NAME: dict[str, Rule] = {
    **dict.fromkeys(("Imputer", "LabelEncoder", "Normalizer", "Scaler"), like(0)),
    "ArrayFeatureExtractor": _array_feature_extractor,
    "DictVectorizer": _dict_vectorizer,
    "FeatureVectorizer": _feature_vectorizer,
    "LinearRegressor": _regressor(lambda site: site.attr("targets")),
    "SVMClassifier": _svm_classifier,
    "SVMRegressor": _regressor(lambda site: 1),
    "TreeEnsembleClassifier": _tree_classifier,
    "TreeEnsembleRegressor": _regressor(lambda site: site.attr("n_targets")),
}
RULES = {f"ai.onnx.ml::{name}": rule for name, rule in _BY_NAME.items()}
