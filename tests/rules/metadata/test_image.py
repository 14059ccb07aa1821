import pytest

from onnxlint.testing import check
from tests.models import model, with_metadata


@pytest.mark.parametrize(
    ("key", "value", "problem"),
    [
        ("Image.BitmapPixelFormat", "Bgr8", None),
        ("image.colorspacegamma", "srgb", None),
        ("Image.Width", "224", None),
        ("Image.NominalPixelRange", "0-255", "cannot be"),
        ("Image.BitmapPixelFormt", "Bgr8", "no key"),
        ("Image.BitmapPixelFormat", "Gray8", "1 channel"),
    ],
)
def test_image_keys(key, value, problem):
    proto = model("(float[1,3,8,8] x) => (float[1,3,8,8] y) { y = Relu(x) }")
    proto.graph.input[0].type.denotation = "IMAGE"
    found = check("invalid-image-metadata", with_metadata(proto, **{key: value}))
    assert [problem in each.message for each in found] == ([True] if problem else [])
