import pytest

import onnxlint


@pytest.fixture
def judged(project):
    """The findings for a model on the target `npu`, which has this table."""

    def judge(table, proto, **keywords):
        (project / "npu.toml").write_text(table, "utf-8")
        (project / ".onnxlint.toml").write_text('target-files = ["npu.toml"]\ntargets = ["npu"]')
        result = onnxlint.lint(proto, select=["targets"], plugins=False, **keywords)
        assert result.failures == ()
        return list(result.diagnostics)

    return judge
