import errno
import os
import subprocess
import sys
import tracemalloc
import weakref
from copy import deepcopy

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from onnxlint.host.loading import Loader
from onnxlint.reading import writing
from tests.models import broken, healthy, model, saved, with_weights

UNKNOWN_FIELD = b"\xfa\x07\x03abc"
WEIGHT = np.arange(2048, dtype="float32")


def mended():
    return with_weights(model("(float[2048] x) => (float[2048] y) { y = Add(x, w) }"), w=WEIGHT)


def untidy(proto=None):
    return with_weights(proto or mended(), idle=WEIGHT + 1)


def with_data_file(path, proto=None):
    path.parent.mkdir(exist_ok=True)
    onnx.save(proto or untidy(), path, save_as_external_data=True, location="w.bin")
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def refused(cli, project):
    def invoke(*args):
        before = contents(project)
        code, out, err = cli("fix", *args)
        assert (code, out, contents(project)) == (2, "", before)
        return err

    return invoke


def test_all_that_no_repair_touches_is_kept(cli, project):
    proto = model(
        """(float[2048] x, bool c) => (float[2048] y) {
            y = If(c) <then_branch = a () => (float[2048] t) { t = Sum(x, w, listed, sparse) },
                       else_branch = b () => (float[2048] e) { e = Constant<value=float{0}>() }>
        }"""
    )
    graph, (then, otherwise) = proto.graph, (each.g for each in proto.graph.node[0].attribute)
    then.initializer.append(numpy_helper.from_array(WEIGHT, "w"))
    otherwise.node[0].attribute[0].t.CopyFrom(numpy_helper.from_array(-WEIGHT))
    graph.initializer.append(helper.make_tensor("listed", TensorProto.FLOAT, [2048], WEIGHT))
    values, indices = numpy_helper.from_array(WEIGHT, "sparse"), np.arange(2048)
    graph.sparse_initializer.add(
        dims=[2048], values=values, indices=numpy_helper.from_array(indices)
    )
    proto.metadata_props.add(key="author", value="Ada")
    graph.node[0].MergeFromString(b"\x1a\x02\xff\xfe")  # A name that is not UTF-8.
    for part in (proto, graph, graph.node[0], graph.initializer[0], then.initializer[0]):
        part.MergeFromString(UNKNOWN_FIELD)
    expected = proto.SerializeToString()
    graph.node.add(op_type="Neg", input=["idle"], output=["dead"])
    saved(untidy(proto), project / "m.onnx")
    assert cli("fix", "m.onnx", "-o", "out.onnx").code == 0
    assert onnx.load("out.onnx").SerializeToString() == expected


def test_weights_are_streamed(cli, project):
    proto = model("(float[N] x) => (float[N] y) { y = Add(x, w) z = Neg(x) }")
    saved(with_weights(proto, w=np.ones(2**23, "float32")), project / "m.onnx")
    cli("fix", "m.onnx", "--dry-run")  # Imports are not to be measured.
    tracemalloc.start()
    try:
        assert "1 change; wrote" in cli("fix", "m.onnx", "--in-place").out
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


def test_a_dry_run_says_what_a_real_one_does(cli, project):
    proto = broken()
    proto.graph.node.insert(0, onnx.helper.make_node("Neg", ["x"], ["twin"], "sum"))
    before = saved(proto, project / "m.onnx").read_bytes()
    dry = cli("fix", "m.onnx", "--dry-run")
    assert contents(project) == {project / "m.onnx": before}
    real = cli("fix", "m.onnx", "--in-place")
    assert dry.code == real.code == 1
    assert dry.out.replace("would fix", "fixed").replace("nothing", "m.onnx") == real.out
    assert real.out.endswith(cli("m.onnx").out)


def test_a_dry_run_judges_the_size_that_would_be_written(cli, project):
    size = saved(with_weights(healthy(), unused=WEIGHT), project / "m.onnx").stat().st_size
    (project / ".onnxlint.toml").write_text(f"[rules.file-too-large]\nmax-size = {size - 1}")
    assert "file-too-large" in cli("m.onnx").out
    assert cli("fix", "m.onnx", "--dry-run").code == 0


@pytest.mark.parametrize("flags", [["--in-place"], ["-o", "./m.onnx"]])
def test_with_nothing_to_repair_the_file_is_not_touched(cli, project, flags):
    before = saved(healthy(), project / "m.onnx").stat()
    assert cli("fix", "m.onnx", *flags).code == 0
    after = (project / "m.onnx").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_what_is_no_model_is_a_finding(cli, project):
    (project / "m.onnx").write_text("<html>")
    assert cli("fix", "m.onnx", "-o", "out.onnx").code == 1
    assert not (project / "out.onnx").exists()


@pytest.mark.parametrize("flags", [["--in-place"], ["--dry-run"], ["-o", "there/m.onnx"]])
def test_a_new_error_is_refused_even_if_its_rule_is_not_selected(refused, project, flags):
    proto = model("(float[2048] x) => (float[2048] y) { y = ai.onnx.ml.Binarizer(x, w) }")
    with_data_file(project / "m.onnx", with_weights(proto, w=WEIGHT))
    assert "new error: wrong-operand-count" in refused(
        "m.onnx", "--select", "missing-opset-import", *flags
    )


def test_an_old_error_at_a_renamed_node_is_not_new(cli, project):
    text = "(float[2] x, int64[2] n) => (float[2] y) { [a] t = Neg(x) [a] y = Add(t, n) }"
    saved(model(text), project / "m.onnx")
    code, out, _ = cli("fix", "m.onnx", "--in-place")
    assert code == 1
    assert "type-mismatch  graph/node[a_1]" in out


def test_a_full_disk_leaves_everything_as_it_was(refused, project, monkeypatch):
    def fill_disk(spans, stream):
        stream.write(next(spans[0].chunks(16)))
        raise OSError(errno.ENOSPC, "No space left on device")

    with_data_file(project / "m.onnx")
    monkeypatch.setattr(writing, "write_spans", fill_disk)
    assert "No space left" in refused("m.onnx", "--in-place")
    assert "No space left" in refused("m.onnx", "-o", "there/m.onnx")


def test_a_kill_in_the_middle_of_the_write_leaves_the_original_whole(project):
    before = saved(untidy(), project / "m.onnx").read_bytes()
    script = """
import os
from onnxlint.cli.main import run
from onnxlint.host.loading import Loader
from onnxlint.reading import writing

def die(spans, stream):
    stream.write(next(spans[0].chunks(16)))
    stream.flush()
    os._exit(9)

writing.write_spans = die
run(["fix", "m.onnx", "--in-place"])
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert (project / "m.onnx").read_bytes() == before


def test_a_model_that_changes_meanwhile_is_not_replaced(cli, project, monkeypatch):
    path, write = saved(untidy(), project / "m.onnx"), writing.write_spans
    monkeypatch.setattr(
        writing, "write_spans", lambda *args: (write(*args), saved(healthy(), path))
    )
    assert "changed while" in cli("fix", "m.onnx", "--in-place").err
    assert onnx.load(path) == healthy()


def test_permissions_are_kept_and_respected(cli, refused, project):
    path = saved(untidy(), project / "m.onnx")
    path.chmod(0o440)
    assert "read-only" in refused("m.onnx", "--in-place")
    path.chmod(0o640)
    assert cli("fix", "m.onnx", "--in-place").code == 0
    assert path.stat().st_mode & 0o777 == 0o640


def modes(folder):
    return {path.name: path.stat().st_mode & 0o777 for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("proto", [untidy(), mended()], ids=["compacted", "copied"])
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400])
def test_a_copy_is_as_private_as_its_original(cli, project, proto, mode):
    with_data_file(project / "m.onnx", deepcopy(proto)).chmod(mode)
    (project / "w.bin").chmod(mode)
    assert cli("fix", "m.onnx", "-o", "there/m.onnx").code == 0
    assert modes(project / "there") == {"m.onnx": mode | 0o600, "w.bin": mode | 0o600}


@pytest.mark.parametrize(
    ("of_model", "of_data"), [(0o600, 0o600), (0o644, 0o600), (0o660, 0o660), (0o664, 0o664)]
)
def test_new_data_is_open_to_the_same_readers_as_the_old(cli, project, of_model, of_data):
    with_data_file(project / "m.onnx").chmod(of_model)
    (project / "w.bin").chmod(of_data)
    assert cli("fix", "m.onnx", "--in-place").code == 0
    assert modes(project) == {"m.onnx": of_model, "w.bin": of_data, "m.onnx.data": of_data}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_private_files_stay_with_their_owner_and_group(cli, project):
    for path in (with_data_file(project / "m.onnx"), project / "w.bin"):
        path.chmod(0o640)
        os.chown(path, 1234, 5678)
    assert cli("fix", "m.onnx", "--in-place").code == 0
    data = (project / "m.onnx.data").stat()
    assert (data.st_uid, data.st_gid, data.st_mode & 0o777) == (1234, 5678, 0o640)
    assert cli("fix", "m.onnx", "-o", "there/m.onnx").code == 0
    assert set(modes(project / "there").values()) == {0o600}  # They are in another group.


@pytest.mark.parametrize("name", ["other/w.bin", "notes.txt", "input_0.pb", "pointer.onnx"])
def test_only_a_model_is_replaced_by_one(refused, project, name):
    saved(untidy(), project / "m.onnx")
    with_data_file(project / "other/m.onnx")
    (project / "notes.txt").write_text("Mine.")
    (project / "pointer.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    onnx.save_tensor(numpy_helper.from_array(WEIGHT), project / "input_0.pb")
    assert "is no ONNX model" in refused("m.onnx", "-o", name)


@pytest.mark.parametrize("content", [b"", broken().SerializeToString()], ids=["empty", "model"])
def test_an_earlier_result_is_replaced(cli, project, content):
    (project / "out.bin").write_bytes(content)
    assert cli("fix", saved(untidy(), project / "m.onnx"), "-o", "out.bin").code == 0
    assert onnx.load("out.bin") == mended()


def test_a_cache_of_links_is_read_but_never_written(cli, refused, project):
    with_data_file(project / "blobs/abc")
    (project / "blobs/w.bin").rename(project / "blobs/def")
    (project / "snapshot").mkdir()
    (project / "snapshot/m.onnx").symlink_to("../blobs/abc")
    (project / "snapshot/w.bin").symlink_to("../blobs/def")
    assert "is a link" in refused("snapshot/m.onnx", "--in-place")
    assert "keeps its weights there" in refused("snapshot/m.onnx", "-o", "blobs/def")
    assert cli("fix", "snapshot/m.onnx", "-o", "mine/m.onnx").code == 0
    assert onnx.load("mine/m.onnx").graph.initializer[0].raw_data == WEIGHT.tobytes()


def test_data_files_go_along_and_replace_nothing(cli, refused, project):
    with_data_file(project / "m.onnx", mended())
    assert "and there/w.bin" in cli("fix", "m.onnx", "-o", "there/a.onnx").out
    assert (project / "there/w.bin").read_bytes() == (project / "w.bin").read_bytes()
    assert cli("fix", "m.onnx", "-o", "there/b.onnx").code == 0
    assert "keeps its weights there" in refused("m.onnx", "-o", "w.bin")
    assert "keeps its weights there" in refused("m.onnx", "-o", "new/w.bin")
    (project / "there/w.bin").write_bytes(bytes(2**14))
    assert "is not this model's data" in refused("m.onnx", "-o", "there/c.onnx")
    (project / "w.bin").unlink()
    assert "is not this model's data" in refused("m.onnx", "-o", "there/c.onnx")


def test_text_is_read_but_not_written(cli, refused, project):
    onnx.save(untidy(), project / "m.textproto")
    assert "name a binary .onnx file" in refused("m.textproto", "--in-place")
    assert cli("fix", "m.textproto", "-o", "m.onnx").code == 0
    assert onnx.load("m.onnx") == mended()


def test_a_pipe_is_read_but_not_written(cli, refused, project, monkeypatch):
    with saved(untidy(), project / "m.onnx").open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert cli("fix", "-", "-o", "out.onnx").code == 0
    assert onnx.load("out.onnx") == mended()
    with with_data_file(project / "e.onnx").open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert "give its path" in refused("-", "-o", "out.onnx")
    os.mkfifo("pipe")
    for args in (["-", "--in-place"], ["m.onnx", "-o", "-"], ["m.onnx", "-o", "pipe"]):
        assert "not a regular file" in refused(*args)


@pytest.mark.parametrize("flags", [[], ["--in-place", "--dry-run"]])
def test_one_mode_must_be_chosen(refused, flags):
    assert "exactly one of" in refused("m.onnx", *flags)


def test_what_a_fix_has_left_is_not_called_fixable(cli, project):
    proto = model("(float[2] x) => (int64[2] y) { y = Relu(x) }")
    saved(proto, project / "m.onnx")
    assert "fixable" in cli("m.onnx").out
    left = cli("fix", "m.onnx", "--dry-run", "--unsafe").out
    assert "declared-type-mismatch" in left and "fixable" not in left


def test_a_large_index_is_freed_before_the_next_is_built(cli, project, monkeypatch):
    indexes, alive, infer = weakref.WeakSet(), [], Loader.infer

    def counting(loader, file):
        alive.append(len(indexes))
        indexes.add((index := infer(loader, file)).graph)
        return index

    monkeypatch.setattr(Loader, "infer", counting)
    proto = untidy()
    for number in range(6000):
        proto.graph.node.add(op_type="Neg", input=["x"], output=[f"dead{number}"])
    assert cli("fix", saved(proto, project / "m.onnx"), "-o", "out.onnx").code == 0
    assert alive[:2] == [0, 0]
