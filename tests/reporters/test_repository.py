import pytest

from onnxlint.index.source import Source
from onnxlint.reporters.repository import Repository
from tests.reporters.results import finding


@pytest.fixture
def root(project, monkeypatch):
    (project / "shop/.git").mkdir(parents=True)
    monkeypatch.chdir(project / "shop")
    return project / "shop"


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("pass\n" * 5)
    return path


def anchor(recorded, line=5, model="models/a.onnx"):
    return Repository().anchor(finding(file=model, source=Source(recorded, line)))


def test_paths_start_at_the_root_wherever_the_command_ran(root, monkeypatch):
    model = touch(root / "ml/models/a.onnx")
    monkeypatch.chdir(root / "ml")
    for given in ("./models/a.onnx", "../ml/models/a.onnx", str(model)):
        assert Repository().path_of(given) == "ml/models/a.onnx"


def test_without_git_paths_start_at_the_working_directory(project):
    assert Repository().path_of(str(project / "models/a.onnx")) == "models/a.onnx"


def test_a_file_outside_is_absolute(root):
    assert Repository().path_of("../a.onnx") == (root.parent / "a.onnx").as_posix()


@pytest.mark.parametrize(
    ("target", "named"),
    [("v2.onnx", "v2.onnx"), ("../cache/1f", "latest.onnx"), (".git/annex/1f", "latest.onnx")],
)
def test_a_link_is_resolved_unless_it_leads_to_a_cache(root, target, named):
    (root / "latest.onnx").symlink_to(touch(root / target))
    assert Repository().path_of("latest.onnx") == named


@pytest.mark.parametrize(
    ("recorded", "found"),
    [
        ("/home/dev/project/src/nets/model.py", "src/nets/model.py"),
        (r"C:\Users\dev\project\src\nets\model.py", "src/nets/model.py"),
        ("./src/nets/model.py", "src/nets/model.py"),
        ("/workspace/nets/model.py", "nets/model.py"),
        ("/workspace/jet_tagger.py", "jet_tagger.py"),
        ("/home/dev/shop/model.py", "model.py"),
    ],
)
def test_the_longest_ending_that_exists(root, recorded, found):
    for name in ("src/nets/model.py", "nets/model.py", "model.py", "jet_tagger.py"):
        touch(root / name)
    assert anchor(recorded) == (found, 5)


def test_a_project_in_a_folder_of_a_monorepo(root):
    touch(root / "ml/nets/model.py")
    assert anchor("/app/nets/model.py", model="ml/out/a.onnx") == ("ml/nets/model.py", 5)


@pytest.mark.parametrize(
    "recorded",
    ["/other/project/model.py", "/src/gone.py", "../secret.py", "/a/link.py", "a\0.py", "a/" * 999],
    ids=lambda recorded: ascii(recorded[:24]),
)
def test_no_guess_and_no_way_out(root, recorded):
    touch(root / "model.py")
    (root / "link.py").symlink_to(touch(root.parent / "secret.py"))
    assert anchor(recorded) == ("models/a.onnx", None)


def test_a_file_without_that_line_is_not_the_one(root):
    touch(root / "src/net.py")
    assert anchor("/project/src/net.py", line=6) == ("models/a.onnx", None)
