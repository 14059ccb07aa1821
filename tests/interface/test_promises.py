"""Requirements and class labels, as `diff` and a contract hold a new export to them."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.models import model, saved, with_weights


@pytest.fixture
def compared(cli):
    """The breaking changes of `diff`. A contract must come to the same verdict."""

    def compare(old, new):
        cli("lock", saved(old, Path("m.onnx")))
        assert "broken-contract" not in cli("m.onnx").out
        ran = cli("diff", saved(old, Path("old.onnx")), saved(new, Path("m.onnx")), "--format=json")
        breaks = [change for change in json.loads(ran.out)["changes"] if change["breaking"]]
        assert ran.code == cli("m.onnx", "--select", "contract").code == bool(breaks)
        return breaks

    return compare


def tables(rows):
    numbers = range(len(rows))
    inputs = ", ".join(f"int64[N] ids{n}" for n in numbers)
    lookups = " ".join(f"e{n} = Gather(t{n}, ids{n})" for n in numbers)
    total = ", ".join(f"e{n}" for n in numbers)
    proto = model(f"({inputs}) => (float[N] y) {{ {lookups} y = Sum({total}) }}")
    return with_weights(proto, **{f"t{n}": np.ones(rows[n], "float32") for n in numbers})


def test_a_requirement_past_those_that_are_printed_is_compared(compared):
    [change] = compared(tables([50] * 14), tables([50] * 13 + [40]))
    assert "ids13" in change["message"]


def test_a_contract_of_version_2_held_only_twelve(cli):
    cli("lock", saved(tables([50] * 14), Path("m.onnx")))
    stored = json.loads(Path("m.contract.json").read_text())
    stored |= {"version": 2, "requirements": stored["requirements"][:12]}
    Path("m.contract.json").write_text(json.dumps(stored))
    assert cli("m.onnx").code == 0
    assert cli(saved(tables([50] * 11 + [40] * 3), Path("m.onnx"))).code == 1


def looked_up(first, *rows):
    """The ids go through `first` to one table, and straight to any others."""
    others = " ".join(f"e{n} = Gather(t{n}, ids)" for n in range(1, len(rows)))
    total = ", ".join(f"e{n}" for n in range(len(rows)))
    text = f"""(int64[N] ids) => (float[N] y) {{
        own = {first}(ids)  e0 = Gather(t0, own)  {others}  y = Sum({total}) }}"""
    weights = {f"t{n}": np.ones(count, "float32") for n, count in enumerate(rows)}
    return with_weights(model(text, acme=1), **weights)


@pytest.mark.parametrize("others", [(), (99,)])
def test_a_requirement_that_is_out_of_sight_is_not_removed(compared, others):
    [change] = compared(looked_up("Identity", 50, *others), looked_up("acme.Hide", 8, *others))
    assert change["kind"] == "unknown" and "acme::Hide" in change["message"]


@pytest.mark.parametrize("first", ["Identity", "acme.Hide"])
def test_a_looser_requirement_is_no_break(compared, first):
    assert compared(looked_up(first, 99, 50), looked_up(first, 99, 60)) == []


def test_nor_is_one_that_is_known_to_be_gone(compared):
    cast = model("(int64[N] ids) => (float[N] y) { y = Cast<to = 1>(ids) }")
    assert compared(looked_up("Identity", 50), cast) == []


LINEAR = "ai.onnx.ml.LinearClassifier<coefficients = [1.0, 2.0], intercepts = [0.0, 0.0], "
CHOICE = "best = ArgMax<axis = 1, keepdims = 0>(x)"
CLASSIFIERS = {
    "attribute": f"y, p = {LINEAR}classlabels_strings = [LABELS]>(x)",
    "encoder": f"""best, p = {LINEAR}classlabels_ints = [0, 1]>(x)
        y = ai.onnx.ml.LabelEncoder<keys_int64s = [0, 1], values_strings = [LABELS]>(best)""",
    "mapper": f"""{CHOICE}
        y = ai.onnx.ml.CategoryMapper<cats_int64s = [0, 1], cats_strings = [LABELS]>(best)""",
    "table": f"""{CHOICE}  classes = Constant<value = string[2] {{LABELS}}>()
        picked = Gather(classes, best)  y = Identity(picked)""",
    "extractor": f"""{CHOICE}  classes = Constant<value = string[2] {{LABELS}}>()
        picked = ai.onnx.ml.ArrayFeatureExtractor(classes, best)
        flat = Constant<value_ints = [-1]>()  y = Reshape(picked, flat)""",
}


def classifier(kind, *labels):
    nodes = CLASSIFIERS[kind].replace("LABELS", ", ".join(map(json.dumps, labels)))
    return model(f"(float[N,1] x) => (string[N] y) {{ {nodes} }}", ai_onnx_ml=3)


@pytest.mark.parametrize("labels", [("dog", "bird"), ("dog", "cat"), ("cat", "wolf")])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_other_class_labels_are_a_break(compared, kind, labels):
    [change] = compared(classifier(kind, "cat", "dog"), classifier(kind, *labels))
    assert (change["section"], change["old"], change["new"]) == (
        "labels",
        ["cat", "dog"],
        [*labels],
    )


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_the_same_labels_in_another_spelling_are_none(compared, kind):
    assert compared(classifier("attribute", "cat", "dog"), classifier(kind, "cat", "dog")) == []


def test_the_columns_of_probabilities_have_labels_too(compared):
    def scores(labels):
        text = f"""(float[N,1] x) => (float[N,2] y) {{
            best, p = {LINEAR}classlabels_ints = {labels}>(x)  y = Softmax(p) }}"""
        return model(text, ai_onnx_ml=3)

    [change] = compared(scores([3, 7]), scores([3, 8]))
    assert change["message"] == 'the class labels of output "y" changed from class 1 on: "7" -> "8"'
