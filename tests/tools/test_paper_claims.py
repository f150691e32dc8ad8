import importlib
from pathlib import Path

import pytest


@pytest.fixture
def claims(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    return importlib.import_module("paper_pages.claims")


@pytest.mark.parametrize(
    ("low", "high", "limits", "expected"),
    [
        (0.1, 0.4, {"above": 0, "papers": 2}, "holds"),
        (-0.1, 0.4, {"above": 0, "papers": 2}, "does not hold"),
        (-0.1, 1.4, {"above": 0, "papers": 2}, "cannot tell"),
        (-0.1, 0.4, {"above": 0}, "cannot tell"),
        (-0.4, -0.1, {"above": 0}, "does not hold"),
        (-0.5, 0.5, {"above": -1, "below": 1}, "holds"),
        (0.5, 1.5, {"above": -1, "below": 1}, "cannot tell"),
        (1.1, 1.5, {"above": -1, "below": 1}, "does not hold"),
    ],
)
def test_a_verdict_follows_from_the_interval(claims, low, high, limits, expected):
    assert (
        claims.verdict([claims.Check("", claims.Estimate((low + high) / 2, low, high), **limits)]) == expected
    )


def test_a_claim_holds_only_if_it_was_checked_and_every_check_holds(claims):
    good, unclear, bad = (claims.Check("", claims.Estimate(at, at - 1, at + 1), above=0) for at in (2, 0, -2))
    assert claims.verdict([]) == claims.verdict([good, unclear]) == "cannot tell"
    assert claims.verdict([good, unclear, bad]) == "does not hold"
