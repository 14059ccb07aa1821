from pathlib import Path

import pytest

from onnxlint.host.plugins import Plugins
from onnxlint.host.selection import Scoped, Selector
from onnxlint.host.settings import Layer

ON, OFF = "dead-node", "colliding-names"  # Two rules of the hygiene family, by their default.


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ([{}], {ON}),
        ([{"select": ["validity"]}], set()),
        ([{"select": ["all"]}], {ON, OFF}),
        ([{"extend_select": ["hygiene"], "ignore": [ON]}], {OFF}),
        ([{"extend_select": [OFF], "ignore": ["hygiene"]}], {OFF}),
        ([{"extend_select": [ON], "ignore": [ON]}], set()),
        ([{"ignore": [ON]}, {"extend_select": ["hygiene"]}], {ON, OFF}),
        ([{"extend_select": [OFF]}, {"select": [ON]}], {ON}),
        ([{"rules": {OFF: {"severity": "error"}}}], {ON, OFF}),
        ([{"ignore": [OFF]}, {"rules": {OFF: {}}}], {ON}),
        ([{"rules": {OFF: {}}, "ignore": [OFF]}], {ON}),
    ],
)
def test_later_layers_and_more_specific_selectors_win(layers, expected):
    scoped = [Scoped(Layer(**layer), "test", Path()) for layer in layers]
    active = Selector(Plugins(installed=False)).active(scoped)
    assert {each.rule.name for each in active} & {ON, OFF} == expected


@pytest.mark.parametrize("flags", [("--target", "acme-npu"), ("--select", "dead-nod")])
def test_an_unknown_name_may_be_that_of_a_plugin_turned_off(cli, project, flags):
    (project / "m.onnx").touch()
    assert "(plugins are turned off)" in cli("m.onnx", "--no-plugins", *flags).err
    assert "turned off" not in cli("m.onnx", *flags).err


@pytest.mark.parametrize("flag", ["--select", "--extend-select", "--ignore"])
def test_an_unknown_name_is_blamed_on_its_flag(cli, flag):
    assert f'error: {flag}: unknown rule or family "nope"' in cli("m.onnx", flag, "nope").err
