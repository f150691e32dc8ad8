from pathlib import Path

from host.behavior.compare import compare
from host.reports.demo import demo

SMALL = {"base": "circle", "population": 30, "generations": 5, "task": {"steps": 400}}


def test_the_demo_shows_the_twins_trials_and_never_calls_them_real(ethobot, visit, tmp_path):
    report = Path(ethobot("demo", "--out", tmp_path)["report"])
    page = visit(report, width=360)
    assert page.locator("#against article").count() == len(list(tmp_path.glob("trials/*-twin.csv"))) > 1
    first = page.locator("#against article").first
    gap = compare(tmp_path / "trials/01-simulated.csv", tmp_path / "trials/01-twin.csv", "circle")
    assert first.locator("figcaption").all_inner_texts() == ["simulated", "twin"]
    assert first.locator(".signature").all_inner_texts() == [
        " ".join(map(str, cells)) for cells in gap.signatures
    ]
    assert f"{gap.lss:.3f}" in first.inner_text()
    assert "real" not in page.inner_text("body").replace("the real agent", "").lower()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_second_demo_loses_nothing(tmp_path):
    first = demo(tmp_path, SMALL)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert demo(tmp_path, SMALL).report == tmp_path / "demo-2" / first.report.name
    assert all(path.read_bytes() == content for path, content in before.items())
