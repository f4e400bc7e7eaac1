import subprocess
import sys
from pathlib import Path

import pytest

from ctxcore.export import write_report
from ctxcore.model import InspectorError


def test_a_file_is_replaced_and_keeps_its_mode(made, tmp_path):
    path = tmp_path / "report.MD"
    path.write_text("old")
    path.chmod(0o600)
    mode = path.stat().st_mode
    write_report(made(), path)
    assert path.read_bytes().startswith(b"# Context report")
    assert (list(tmp_path.iterdir()), path.stat().st_mode) == ([path], mode)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("old.pdf", "Cannot export as '.pdf': use .png, .svg, .html or .md."),
        ("report", "no suffix"),
        ("missing/report.md", "report.md: no such file or directory."),
        ("folder.md", "Cannot write .*folder.md"),
    ],
)
def test_a_bad_path_names_its_cause_and_changes_nothing(made, tmp_path, name, cause):
    (tmp_path / "old.pdf").write_text("old")
    (tmp_path / "folder.md").mkdir()
    with pytest.raises(InspectorError, match=cause):
        write_report(made(), tmp_path / name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder.md", "old.pdf"]
    assert (tmp_path / "old.pdf").read_text() == "old"


def test_a_full_disk_leaves_the_old_file(made, tmp_path, monkeypatch):
    def fill(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    path = tmp_path / "report.md"
    path.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(InspectorError, match="no space left on device"):
        write_report(made(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_palette_loads_nothing_heavy():
    code = "import sys, ctxcore.export.palette; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert not {b"resvg_py", b"PIL", b"ctxcore.analysis"} & set(loaded.split())
