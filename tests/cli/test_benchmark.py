import csv
import subprocess
import sys


def test_it_writes_tables_and_plots_for_every_experiment(walk_copy, tmp_path):
    (walk_copy / "actions.csv").write_text("start_frame,end_frame,action\n0,71,walk\n")
    (tmp_path / "notes").mkdir()
    words = ["benchmark", tmp_path, "--out", tmp_path / "out", "--frames", ":5"]
    done = subprocess.run([sys.executable, "-m", "posefold", *words], capture_output=True, text=True, check=True)
    assert "notes: has no truth" in done.stdout
    rows = list(csv.DictReader((tmp_path / "out" / "results.csv").read_text().splitlines()))
    assert {row["experiment"] for row in rows} == {plot.stem for plot in (tmp_path / "out").glob("*.png")}
    assert {row["experiment"] for row in rows} == {"methods", "levels", "cost", "colour", "memory"}
    assert all(0 < float(row["mean_mm"]) < 100 for row in rows)
    assert "Level 5 searched" in (tmp_path / "out" / "tables.md").read_text()
