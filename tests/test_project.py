"""What holds for the project as a whole: its public names and its examples."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import annchess
from annchess.interface.cli import COMMANDS, run

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
def test_the_documented_example_runs_without_tensorflow_or_dask():
    example = (ROOT / "docs/python.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0]
    check = "import sys; assert not {'tensorflow', 'dask', 'distributed'} & set(sys.modules)"
    done = subprocess.run([sys.executable, "-c", example + check], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.fullmatch(r"(\w+ \d+%\n){3}", done.stdout)


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    for name in annchess.__all__:
        assert getattr(annchess, name).__name__ == name
        assert f"`{name}`" in manual
    classes = re.findall(r"^\| `(\w+)` \| (.*)", manual, re.MULTILINE)
    assert len(classes) > 10
    for name, members in classes:
        owner = annchess.build_player() if name == "Advisor" else getattr(annchess, name)
        known = {*dir(owner), *getattr(owner, "__annotations__", ())}
        assert set(re.findall(r"`(\w+)(?:\(\))?`", members)) <= known, name


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert run([command, "--help"]) == 0
    assert f"annchess {command}" in capsys.readouterr().out


def test_no_regular_expression_has_a_possessive_group():
    """Python before 3.11.5 matches one such as `(?:ab?c)*+` wrongly."""
    possessive_group = re.compile(r"\)([*+?]|\{[0-9,]+\})\+")
    for package in ("annchess", "cluster", "interface", "pipeline"):
        for file in (ROOT / package).rglob("*.py"):
            assert not possessive_group.search(file.read_text(encoding="utf-8")), file


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {file}#{anchor}"


def test_bench_times_the_advisor_and_its_peer_on_the_same_positions(capsys, tmp_path, monkeypatch):
    from annchess.interface.benchmarks import playing

    def spy(owner, name):
        real, plies = getattr(owner, name), set()
        monkeypatch.setattr(owner, name, lambda *given: plies.add(given[-1].ply()) or real(*given))
        return plies

    ours, theirs = spy(annchess.Advisor, "choose"), spy(playing, "_greedy_move")
    (tmp_path / "game.pgn").write_text("1. e4 e5 2. Nf3 Nc6 *")
    assert run(["bench", "advisor", "--input", str(tmp_path / "game.pgn"), "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)["rows"]
    assert ours == theirs == {0, 1, 2, 3}
    assert row["ratio"] == pytest.approx(row["annchess"] / row["peer_speed"])


@pytest.mark.slow
def test_doctor_finds_the_parts(capsys):
    assert run(["doctor", "--json"]) == 0
    checks = json.loads(capsys.readouterr().out)["checks"]
    assert Path(checks["annchess-uci"]).is_file()
    assert "plays" in checks["stockfish"]
