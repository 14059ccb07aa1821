from typing import NamedTuple

import onnx
import pytest

from tests.models import saved


class Outcome(NamedTuple):
    code: int
    out: str
    proto: onnx.ModelProto


@pytest.fixture
def fix(cli, project):
    """Repairs a proto in place, and holds that a second run changes nothing."""

    def invoke(proto, *flags):
        path = saved(proto, project / "m.onnx")
        code, out, err = cli("fix", "--no-plugins", "m.onnx", "--in-place", *flags)
        assert err == ""
        assert "No changes" in cli("fix", "--no-plugins", "m.onnx", "--dry-run", *flags).out
        return Outcome(code, out, onnx.load(path))

    return invoke
