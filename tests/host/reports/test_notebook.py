"""The example notebook in a real kernel, and what it shows in Chromium."""

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient

import ethobot
from tests.programs import ROOT

MARKUP = "<img src=x onerror=alert(1)>\"'"


@pytest.mark.long
def test_the_example_runs_and_shows_everything_twice_on_one_page(visit, tmp_path, monkeypatch):
    for name in ("TMPDIR", "IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(ROOT / "docs" / "tutorials" / "notebook.ipynb", 4)
    NotebookClient(notebook, shutdown_kernel="immediate").execute()
    *shown, table, figure, report = (
        cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"
    )
    assert "image/png" in figure
    outputs = "".join(each["text/html"] for each in [*shown, table, report])
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{outputs * 2}', encoding="utf-8")
    page = visit(tmp_path / "notebook.html")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 300)") == [True] * 6
    assert page.locator("th").all_inner_texts()[1:5] == ["t", "x", "y", "theta"]
    first, second = page.frames[1:]
    second.locator("nav a").first.click()
    second.locator(".gallery a").last.click()
    assert [frame.locator("#play").inner_text() for frame in (first, second)] == ["Play", "Pause"]


def test_a_data_frame_is_the_table_of_the_trials_file(make_controller, tmp_path):
    trial = ethobot.simulate(make_controller(), steps=50, out=tmp_path / "trial.csv").trial
    for each in (trial, ethobot.read_trial(tmp_path / "trial.csv")):
        table = pd.DataFrame(each)
        pd.testing.assert_frame_equal(
            table, pd.read_csv(tmp_path / "trial.csv"), check_dtype=False, atol=1e-6
        )
        assert table.dtypes.equals(pd.DataFrame(each.columns).dtypes)


def test_a_path_is_drawn_in_its_world_or_else_fitted(make_controller):
    world = {"name": MARKUP, "about": MARKUP, "size": [2, 1], "corner": [10, 20]}
    simulated = ethobot.simulate(make_controller(world), steps=50)
    [placed], [bare] = (ethobot.figure(t).axes for t in (simulated, ethobot.Trial(simulated.trial.columns)))
    assert placed.get_xlim() == pytest.approx((0, 2), abs=0.05)
    assert placed.get_xticklabels()[0].get_text() == "10"
    assert np.mean(bare.get_xlim()) == pytest.approx(simulated.trial["x"].mean(), abs=0.05)
    for thing in (simulated.trial.rows(slice(5)), simulated.trial.world):
        assert "&lt;img src=x" in thing._repr_html_()
        assert MARKUP not in thing._repr_html_()
    assert "with rows" in simulated.trial.rows(slice(0))._repr_html_()


def test_figures_are_matplotlibs(small_run):
    named = ethobot.figures(small_run.folder)
    assert {"gallery", "evolution-fitness-over-time"} <= set(named)
    assert all(isinstance(figure, Figure) for figure in [*named.values(), ethobot.draw("circle")])
    with pytest.raises(ethobot.InputError, match="give a World"):
        ethobot.figure("circle")
