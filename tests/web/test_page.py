"""The game in a real browser."""

import re

import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
CHARTS_ARE_WHOLE = """async () => {
  await new Promise((drawn) => new ResizeObserver(drawn).observe(document.body));
  return [...document.querySelectorAll("svg text")].every((text) => {
    const box = text.getBoundingClientRect(), frame = text.parentElement.getBoundingClientRect();
    return box.left >= frame.left && box.right <= frame.right && frame.height > 90;
  });
}"""
expect.set_options(timeout=120_000)  # The first game on a new installation compiles its learners.


def hole(page, number):
    return page.get_by_role("button", name=f"Hole {number}")


def after_rounds(page, rounds):
    expect(page.locator("#tally")).to_contain_text(re.compile(rf" in {rounds} rounds?\."))


def open_game(open_page, url, **options):
    page = open_page(url, **options)
    after_rounds(page, 0)
    return page


def choose_part(page, part):
    page.get_by_text(part, exact=True).click()
    after_rounds(page, 0)


def stop_time(page):
    """From now on, the page's timers move only with `page.clock.run_for`."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def hold(page, pattern, times=None):
    """Requests that get no answer until the test gives one."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=times)
    return held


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
    for key in ["Tab", "ArrowRight"]:
        page.keyboard.press(key)
    expect(page.locator("#status")).to_contain_text("Strike")
    page.keyboard.type("12")  # The anti-frequency mole takes the lowest unstruck hole.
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
    page = open_game(open_page, url)
    stop_time(page)
    choose_part(page, "Watch")
    page.select_option("#speed", "1000")
    page.clock.run_for(100)
    after_rounds(page, 100)
    page.keyboard.press("p")
    expect(page.locator("#run")).to_have_text("Play")
    page.clock.run_for(500)
    page.click("#step")
    page.keyboard.press("s")
    after_rounds(page, 102)
    expect(hole(page, 1)).to_be_disabled()


def test_typing_in_a_list_of_machines_spells_a_name(open_page, url):
    page = open_game(open_page, url)
    stop_time(page)
    moves = hold(page, "**/rounds")
    # What the list picks depends on the gaps between keys, so the test checks which keys reach it.
    page.evaluate("heard = ''; addEventListener('keypress', (event) => (heard += event.key), true)")
    for part, side, typed in [("Be the mole", "#hammer", "1ucb1"), ("Watch", "#mole", "swp")]:
        choose_part(page, part)
        page.focus(side)
        page.keyboard.type(typed)
    assert page.evaluate("heard") == "1ucb1swp"
    assert not moves


def test_no_clicked_control_keeps_the_keys(open_page, url):
    page = open_game(open_page, url)

    def pick_a_machine():
        page.dispatch_event("#mole", "pointerdown")
        page.focus("#mole")
        page.select_option("#mole", "uniform")

    for use_control in (
        page.get_by_text("Be the hammer").click,
        page.locator("#restart").click,
        pick_a_machine,
    ):
        use_control()
        after_rounds(page, 0)
        for key in ["1", "ArrowRight", "ArrowDown", "Enter"]:
            page.keyboard.press(key)
        after_rounds(page, 2)
        assert page.inner_text(".struck .key") == "8"


def test_a_game_outlasts_a_reload_and_a_look_at_another_part(open_page, url):
    page = open_game(open_page, url)
    choose_part(page, "Be the hammer")
    page.select_option("#mole", "uniform")
    for number in (1, 2, 3):
        hole(page, number).click()
    after_rounds(page, 3)
    before = page.inner_html("#scores")
    choose_part(page, "Be the mole")
    page.get_by_text("Be the hammer").click()
    after_rounds(page, 3)
    page.reload()
    after_rounds(page, 3)
    assert page.inner_html("#scores") == before and page.input_value("#mole") == "uniform"
    with page.expect_popup() as duplicate:  # It inherits the tab's storage.
        page.evaluate("void open(location.href)")
    after_rounds(duplicate.value, 0)
    page.route("**/api/games/*", lambda route: route.fulfill(status=404, json={"error": "Gone"}))
    page.reload()
    after_rounds(page, 0)
    assert "404" in open_page.problems.pop()


def test_the_range_of_luck_is_drawn_around_chance(open_page, url):
    page = open_game(open_page, url)
    page.keyboard.type("5" * 30)
    after_rounds(page, 30)
    assert page.inner_text("#totals").endswith("Chance is 11.1%, and luck gives 0% to 23%.")
    band, chance = (
        page.get_attribute(f"#hit-chart .{name}", "points").split() for name in ("luck", "chance")
    )
    high, middle, low = (float(point.split(",")[1]) for point in (band[29], chance[29], band[30]))
    assert (low - middle) / (low - high) == pytest.approx((1 / 9) / (7 / 30))


def test_while_a_machine_compiles_the_page_says_so_and_saves_up_nothing(open_page, url):
    page = open_game(open_page, url)
    stop_time(page)
    asked = []
    page.on("request", lambda request: request.method == "POST" and asked.append(request.post_data_json))
    first = hold(page, "**/api/games", times=1)
    page.route("**/api/status", lambda route: route.fulfill(json={"compiling": True}))
    page.click("#restart")
    page.keyboard.press("1")
    for seconds in (6, 12):  # Longer than it would wait for a silent server.
        page.clock.fast_forward(6000)
        expect(page.locator("#compiling p").first).to_have_text(f"Loading {seconds} s")
    expect(page.get_by_role("progressbar")).to_be_visible()
    hole(page, 1).click(force=True)
    assert "Chance" not in page.inner_text("#scores")
    page.focus("#hammer")
    page.keyboard.press("End")
    page.clock.run_for(1000)  # A pause on a machine, while the server is busy.
    page.keyboard.press("Home")
    with page.expect_response("**/api/games"):
        first[0].continue_()
    for _ in range(2):
        page.clock.run_for(200)
        page.keyboard.press("ArrowDown")
    page.clock.run_for(1000)
    hole(page, 2).click()
    expect(page.locator(".occupied .key")).to_have_text("2")
    after_rounds(page, 1)
    expect(page.get_by_role("progressbar")).to_be_hidden()
    assert [body.get("hammer", body) for body in asked] == [
        "outguesser",
        page.input_value("#hammer"),
        {"hole": 1},
    ]


def test_a_hung_server_is_reported_and_a_failed_new_game_leaves_nothing_stale(open_page, url):
    page = open_game(open_page, url)
    hole(page, 1).click()
    after_rounds(page, 1)
    stop_time(page)
    held = hold(page, "**/api/**")
    page.keyboard.type("123")
    page.clock.run_for(10_000)
    expect(page.locator("#status")).to_contain_text("not answering")
    page.click("#restart")
    page.clock.run_for(10_000)
    expect(page.locator("#status")).to_contain_text("not answering")
    assert sum(route.request.url.endswith("/rounds") for route in held) <= 1
    expect(page.locator(".struck, .occupied, .odds:visible, polyline, #tally:visible")).to_have_count(0)
    expect(hole(page, 1)).to_be_disabled()
    page.unroute("**/api/**")
    page.click("#restart")
    after_rounds(page, 0)


def test_the_board_and_the_charts_fit_every_screen(open_page, url):
    page = open_game(open_page, url)
    stop_time(page)
    long_game = {"rounds": 120_000, "regret": -100_000}
    page.route("**/rounds", lambda route: route.fulfill(json=route.fetch().json() | long_game))
    for part, control in (("Be the hammer", hole(page, 1)), ("Watch", page.locator("#step"))):
        page.get_by_text(part, exact=True).click()
        page.select_option("#mole", "outguesser")  # In Watch, both legends then show.
        control.click()
        after_rounds(page, "120,000")
        expect(page.locator("#regret-chart")).to_contain_text("-100,000")
        for width, height in [(320, 568), (568, 320), (667, 375), (800, 600), (1280, 720)]:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(CHARTS_ARE_WHOLE)
            assert page.evaluate("document.documentElement.scrollWidth") == width
            if width > height:
                page.evaluate("scrollTo(0, 0)")
                for seen in (page.locator("#board"), control):
                    expect(seen).to_be_in_viewport(ratio=1)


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
