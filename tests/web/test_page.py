"""The game in a real browser."""

import re

import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
expect.set_options(timeout=120_000)  # The first game on a new installation compiles its learners.


def hole(page, number):
    return page.get_by_role("button", name=f"Hole {number}")


def after_rounds(page, rounds):
    expect(page.locator("#tally")).to_contain_text(re.compile(rf" in {rounds} rounds?\."))


def rounds_played(page):
    return int(re.search(r"in ([\d,]+) ", page.inner_text("#tally")).group(1).replace(",", ""))


def test_being_the_mole_with_a_mouse(open_page, url):
    page = open_page(url)
    page.select_option("#hammer", "round-robin")
    for number in [1, 5, 5, 9, 5]:
        hole(page, number).click()
    after_rounds(page, 5)
    shown = [page.inner_text(name) for name in ["#status", "#hit-rate", "#chance", "#regret", ".struck .key"]]
    assert shown == ["Round 5. You were hit!", "40.0%", "11.1%", "1", "5"]
    assert page.locator(".hammer-odds .percent").all_inner_texts() == ["0%"] * 4 + ["100%"] + ["0%"] * 4
    assert len(page.get_attribute("#regret-chart polyline", "points").split()) == 5
    page.click("#restart")
    after_rounds(page, 0)
    expect(page.locator(".struck, .occupied, .odds:visible, polyline")).to_have_count(0)


def test_being_the_hammer_with_a_keyboard(open_page, url):
    page = open_page(url)
    for key in ["Tab", "ArrowRight", "1", "2"]:  # The anti-frequency mole takes the lowest unstruck hole.
        page.keyboard.press(key)
    expect(page.locator("#status")).to_have_text("Round 2. You hit it!")
    for key in ["Tab", "Tab", "Tab", "ArrowDown", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#status")).to_have_text("Round 3. Miss: it was in hole 3.")
    assert page.inner_text(".struck .key") == "5"


def test_touch_on_a_phone_against_the_outguesser(open_page, url):
    page = open_page(url, **PHONE)
    page.get_by_text("Be the hammer").tap()
    page.select_option("#mole", "outguesser")
    for _ in range(12):
        hole(page, 7).tap()
    after_rounds(page, 12)
    expect(hole(page, 7).locator(".mole-odds")).to_have_text("0%")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("board.getBoundingClientRect().bottom + scrollY") < 740


def test_watching_two_machines(open_page, url):
    page = open_page(url)
    page.get_by_text("Watch", exact=True).click()
    page.select_option("#speed", "1000")
    expect(page.locator("#tally")).to_contain_text(re.compile(r"in \d+,\d{3} rounds"))
    page.get_by_role("button", name="Pause").click()
    page.wait_for_timeout(300)
    assert float(page.inner_text("#hit-rate").rstrip("%")) > 20
    page.click("#restart")
    page.keyboard.press("p")
    expect(page.locator("#run")).to_have_text("Play")
    expect(page.locator("#tally")).to_contain_text(re.compile(r"in (0|\d00) rounds"))
    page.wait_for_timeout(300)
    paused_at = rounds_played(page)
    page.click("#step")
    page.keyboard.press("s")
    after_rounds(page, paused_at + 2)
    expect(hole(page, 1)).to_be_disabled()
    page.select_option("#mole", "outguesser")  # With both legends showing, all still fits a 720p projector.
    expect(page.locator("#mole-legend")).to_be_visible()
    expect(page.locator("#transport")).to_be_in_viewport(ratio=1)


def test_two_tabs_are_two_games(open_page, url):
    first = open_page(url)
    second = first.context.new_page()
    second.goto(url)
    for page in [first, second, first, first]:
        hole(page, 1).click()
    after_rounds(first, 3)
    hole(second, 1).click()
    after_rounds(second, 2)


def test_a_refusal_is_shown_as_text_and_a_new_game_recovers(open_page, url):
    page, reason = open_page(url), "<b>Gone</b>"
    page.route("**/rounds", lambda route: route.fulfill(status=404, json={"error": reason}), times=1)
    hole(page, 1).click()
    expect(page.locator("#status")).to_have_text(reason)
    page.click("#restart")
    hole(page, 1).click()
    after_rounds(page, 1)
    assert "404" in open_page.problems.pop()


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("<script>console.error('oh')</script>", "console error: oh"),
        ("<script>missing()</script>", "uncaught"),
        ("<img src='beside.png'>", "beside.png"),
    ],
)
def test_the_browser_fixture_notices_trouble(open_page, tmp_path, content, problem):
    (tmp_path / "page.html").write_text(content)
    (tmp_path / "beside.png").touch()
    open_page(tmp_path / "page.html").wait_for_timeout(100)
    assert problem in " ".join(open_page.problems)
    open_page.problems.clear()
