from counterplay.core.intervals import Estimate
from counterplay.reports import page
from counterplay.reports.figures import Curve, choose_looks, curve_panels

HOSTILE = '"><script>$x^$</script>'


def test_plain_strings_stay_text_in_every_block(tmp_path):
    blocks = [
        *(block(HOSTILE) for block in (page.paragraph, page.note, page.strong, page.subheading, page.grid)),
        page.section(HOSTILE, HOSTILE),
        page.details(HOSTILE, HOSTILE),
        page.facts({HOSTILE: HOSTILE}),
        page.table([HOSTILE] * 2, [page.Heading(HOSTILE), [HOSTILE] * 2]),
        curve_panels({HOSTILE: [Curve(HOSTILE, [0, 1], [0, 1])]}, HOSTILE, HOSTILE),
    ]
    assert all("&lt;script&gt;$x^$" in block for block in blocks)
    path = page.write_page(tmp_path / "page.html", HOSTILE, HOSTILE, *blocks, subtitle=HOSTILE)
    assert "<script" not in path.read_text(encoding="utf-8")


def test_an_interval_is_shown_when_it_is_known():
    assert page.with_interval(Estimate(0.5, 0.25, 0.75), ".0%").striptags() == "50% 25% to 75%"
    assert page.with_interval(Estimate(0.5, None, None), ".0%") == "50%"


def test_a_curve_has_a_band_only_if_it_has_intervals():
    banded = Curve.of_estimates("a", [0, 1], [Estimate(1, 0, 2), Estimate(2, 1, 3)])
    assert "fill-opacity" in curve_panels({"": [banded]}, "x", "y")
    assert "fill-opacity" not in curve_panels({"": [banded._replace(low=None)]}, "x", "y")


def test_many_curves_all_look_different():
    curves = [Curve(str(number), [], [], reference=number < 3) for number in range(30)]
    assert len(set(choose_looks(curves).values())) == 30
