import pytest

from onnxlint import Error, atomic


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "report").write_text("old")
    with pytest.raises(Error, match="No space left"), atomic.replacing(path) as stream:
        stream.write(b"new")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("report", "old")]


def test_a_link_and_the_permissions_are_kept(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link").symlink_to(real)
    atomic.write_text(link, "new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_private_file_is_private_while_it_is_written(tmp_path):
    (path := tmp_path / "report").touch(0o600)
    with atomic.replacing(path):
        assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600, 0o600]
