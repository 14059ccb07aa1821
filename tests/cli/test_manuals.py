"""`rules`, `explain` and `init`."""

import json
import re
from pathlib import Path

from tests.models import healthy, saved


def test_rules_shows_the_configuration_in_force(cli):
    Path(".onnxlint.toml").write_text(
        'ignore = ["dead-node"]\nrules.dynamic-size.severity = "warning"'
    )
    rows = {row["name"]: row for row in json.loads(cli("rules", "--format", "json").out)["rules"]}
    assert (rows["dead-node"]["default"], rows["dead-node"]["enabled"]) == (True, False)
    assert rows["dynamic-size"]["severity"] == "warning"
    assert rows["dynamic-size"]["options"] == {"static": False, "allowed": None}
    assert re.search(r"dead-node +info +off", cli("rules").out)


def test_explain(cli):
    out = cli("explain", "dynamic-size").out
    assert out.startswith("dynamic-size: error, family shapes, on by default")
    assert "`static` (`false`)" in out
    assert 'did you mean "dynamic-size"?' in cli("explain", "dynamic").err


def test_init_writes_a_file_that_is_valid_with_every_example_turned_on(cli):
    assert cli("init").code == 0
    config = Path(".onnxlint.toml")
    config.write_text(re.sub(r"(?m)^# (\[|[\w-]+ = )", r"\1", config.read_text()))
    code, out, _ = cli(saved(healthy(), Path("m.onnx")))
    assert code == 1
    assert "model_author" in out


def test_init_does_not_overwrite_or_shadow_a_configuration(cli):
    Path("pyproject.toml").write_text("[tool.onnxlint]\n")
    assert cli("init").code == 2
    assert not Path(".onnxlint.toml").exists()
