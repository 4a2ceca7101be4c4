import io
import re

from matplotlib.figure import Figure
from PIL import Image

from counterplay.core.intervals import Estimate
from counterplay.reports import page
from counterplay.reports.figures import Curve, choose_looks, curve_panels, draw_curves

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


def drawn(curve, **options):
    axes = Figure().add_subplot()
    draw_curves(axes, [curve], choose_looks([curve]), **options)
    return axes


def test_a_tall_band_does_not_flatten_its_curve_and_a_short_one_is_whole():
    bottom, top = drawn(Curve("two seeds", [0, 1], [100, 110], [0, 0], [900, 900])).get_ylim()
    assert bottom < 100 and 110 < top < bottom + 20
    bottom, top = drawn(Curve("ten seeds", [0, 1], [100, 110], [98, 108], [102, 112])).get_ylim()
    assert bottom <= 98 and top >= 112


def test_the_band_of_a_share_stays_between_nothing_and_all():
    axes = drawn(Curve("share", [0, 1], [0.1, 0.9], [-0.2, 0.6], [0.4, 1.2]), percent=True)
    assert set(axes.collections[0].get_paths()[0].vertices[:, 1]) == {0, 0.4, 0.6, 1}


def test_a_hidden_plot_cannot_take_another_plots_clipping_with_it():
    curves = [Curve("a", [0, 1], [0, 1])]
    clips = re.findall(r'<clipPath id="(\w+)"', curve_panels({"one": curves, "two": curves}, "x", "y"))
    assert len(set(clips)) == len(clips) == 2


def test_a_wide_table_shows_that_it_has_more_columns_and_keeps_its_names_in_sight(tmp_path, open_page):
    tables = (page.table(["Name", *["Figure"] * count], [["Walls", *[0] * count]]) for count in (1, 12))
    shown = open_page(
        page.write_page(tmp_path / "t.html", "", *tables), viewport={"width": 320, "height": 400}
    )

    def has_shadow(table):
        picture = Image.open(io.BytesIO(table.screenshot())).convert("RGB")
        return picture.getpixel((picture.width - 4, picture.height - 15)) != (255, 255, 255)

    narrow, wide = shown.locator(".table").all()
    assert has_shadow(wide) and not has_shadow(narrow)
    wide.evaluate("table => (table.scrollLeft = table.scrollWidth)")
    assert not has_shadow(wide)
    assert wide.get_by_role("rowheader").bounding_box()["x"] > 0


def test_many_curves_all_look_different():
    curves = [Curve(str(number), [], [], reference=number < 3) for number in range(30)]
    assert len(set(choose_looks(curves).values())) == 30
