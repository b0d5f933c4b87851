import numpy as np
import pytest
from scipy.stats import binomtest

from rag.evaluate.live.rates import Difference, Rate
from tests.helpers.api import bearer, serving


@pytest.mark.parametrize(("count", "visitors"), [(0, 9), (3, 10), (480, 5000), (7, 7)])
def test_a_rates_interval_is_wilsons(count, visitors):
    rate, expected = (
        Rate.of(count, visitors),
        binomtest(count, visitors).proportion_ci(0.95, "wilson"),
    )
    assert (rate.low, rate.high) == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.parametrize(("b", "least", "most"), [(0.10, 0, 0.05), (0.14, 0.9, 1)])
def test_a_hundred_looks_seldom_find_a_chance_difference_and_do_find_a_true_one(b, least, most):
    counts = np.random.default_rng(0).binomial(50, [0.10, b], (300, 100, 2)).cumsum(axis=1).tolist()
    looks = [
        [Difference.between(*(Rate.of(x, 50 * n) for x in pair)) for n, pair in enumerate(run, 1)]
        for run in counts
    ]
    assert least <= np.mean([any(each.is_real for each in run) for run in looks]) <= most


def test_visitors_keep_their_side_and_what_they_do_is_counted_once(demo_copy):
    with serving(demo_copy) as http:
        site = bearer(http.host.workbench().keys.add("site", "readonly", collections=["demo"]))

        def search(visitor, **more):
            return http.post(
                "/search", json={"query": "seal", "visitor": visitor, **more}, headers=site
            ).json()

        assert (search("")["search_id"], search("v")["variant"]) == (None, None)
        split = {"name": "few or many", "a": "default", "b": "catalogue"}
        http.post("/experiments", json=split).raise_for_status()
        assert "still running" in http.post("/experiments", json=split | {"name": "x"}).text
        first, again = ([search(f"v{n}") for n in range(16)] for _ in range(2))
        assert [x["variant"] for x in first] == [x["variant"] for x in again]
        assert {(x["variant"], len(x["results"])) for x in first} == {
            ("default", 5),
            ("catalogue", 20),
        }
        assert search("v0", profile="bm25")["variant"] is None
        on_b = [
            {"search_id": x["search_id"], "record": "p1"}
            for x in first
            if x["variant"] != "default"
        ]
        for route, body in [*(("/clicks", x) for x in on_b * 2), ("/conversions", on_b[0])]:
            http.post(route, json=body, headers=site).raise_for_status()
        http.post("/conversions", json=on_b[0] | {"record": 17}).raise_for_status()
        assert http.post("/clicks", json={"search_id": "0" * 32}, headers=site).status_code == 404
        [result] = http.post("/experiments/stop", json={"name": split["name"]}).json()[
            "experiments"
        ]
        assert result["searches"] == [32 - 2 * len(on_b), 2 * len(on_b)]
        assert [result[x]["b"]["count"] for x in ("clicks", "conversions")] == [len(on_b), 1]
        assert (result["clicks"]["a"]["rate"], result["conversions"]["is_real"]) == (0, False)
        assert search("v0")["variant"] is None
        assert http.delete("/experiments/few or many").json() == {"experiments": []}
