import pytest

from tests.models import broken, healthy, model, saved

ROOT = "(float[batch,4] x) => (float[batch,4] y) { [root] y = Sqrt(x) }"
BLOCKS = "(float[N,3,H,8] x) => (float[N,48,?,2] y) { y = SpaceToDepth<blocksize=4>(x) }"
CUSTOM = "(float[batch,4] x) => (float[batch,4] y) { [odd] y = acme.Odd(x) }"
MIXING = "(float[batch,4] x) => (float[batch,4] y) { [share] y = Softmax<axis=0>(x) }"
DETERMINANT = "(float[3,3] x) => (float y) { y = Det(x) }"
RUNS, FINITE, ROWS = range(3)


@pytest.fixture
def proofs(report, project):
    def read(proto, *flags):
        page = report(saved(proto, project / "m.onnx"), *flags)
        return page.locator(".proofs dd").all_inner_texts()

    return read


@pytest.mark.parametrize(
    ("text", "flags", "question", "said"),
    [
        (BLOCKS, "", RUNS, "not asked declare the inputs with --dim"),
        (BLOCKS, "--dim H=4..64:4", RUNS, "proven for H=4..64:4; not declared: N"),
        (BLOCKS, "--dim H=4..64", RUNS, "refuted it fails where H is 5 See the finding"),
        (BLOCKS, "--dim H=4..64 --select weights", RUNS, "refuted it fails where H is 5"),
        (ROOT.replace("batch", "2"), "", RUNS, "proven its sizes are fixed"),
        (CUSTOM.replace("batch", "2"), "", RUNS, "not asked"),
        (CUSTOM, "--dim batch=1..8", RUNS, "open not followed past graph/node[odd]"),
        (DETERMINANT, "--target onnxruntime", RUNS, "proven"),
        (DETERMINANT, "--target tensorrt", RUNS, "refuted tensorrt"),
        (ROOT, "", FINITE, "not asked"),
        (ROOT, "--values x=0..2.5", FINITE, 'proven for "x" in 0..2.5'),
        (ROOT, "--values x=-1..1", FINITE, "refuted graph/node[root] gives NaN or infinity where"),
        (CUSTOM, "--values x=0..1", FINITE, 'open for "y", from graph/node[odd] on'),
        (ROOT, "", ROWS, "proven along batch"),
        (MIXING, "", ROWS, "refuted mixed from graph/node[share] on"),
        (MIXING, "--dim batch=1", ROWS, "not asked batch is declared as 1"),
        (CUSTOM, "", ROWS, "open not followed past graph/node[odd]"),
        (BLOCKS, "", ROWS, "not asked"),
    ],
)
def test_each_question_has_its_answer(proofs, text, flags, question, said):
    proto = model(text)
    if "acme" in text:
        proto.opset_import.add(domain="acme", version=1)
    assert proofs(proto, *flags.split())[question].startswith(said)


def test_nothing_is_proven_of_a_model_that_does_not_load(proofs):
    twins = model("(float[batch] x) => (float[batch] y) { [twin] h = Neg(x) [twin] y = Abs(h) }")
    for proto, flags in ((twins, []), (broken(), ["--select", "weights"])):
        states = [said.split()[0] for said in proofs(proto, "--values", "x=0..1", *flags)]
        assert states == ["refuted", "open", "open"]


def test_an_answer_can_be_searched_for_and_leads_to_its_finding(report, project):
    saved(model(MIXING), project / "m.onnx")
    saved(healthy(), project / "n.onnx")
    page = report(".")
    page.fill('[name="text"]', "refuted")
    assert page.locator(".model:visible h2").all_inner_texts() == ["m.onnx"]
    page.click("text=See the finding")
    assert page.get_attribute(".linked", "data-rule") == "mixed-batch-rows"
    assert page.is_visible(".linked")
