"""The viewer, on a made-up recording whose every value is known."""

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

from counterplay.reports.animation import MAX_FRAMES
from counterplay.reports.palette import FLASH, GROUND, SIDE_COLOURS
from counterplay.reports.replay import write_replay

HOSTILE = "</script><img src=x onerror=alert(1)>&amp;"
BLUE, ORANGE = SIDE_COLOURS[:2]
PIXEL = """(canvas, [x, y]) => [...canvas.getContext("2d")
  .getImageData(x * canvas.width / 800, (600 - y) * canvas.height / 600, 1, 1).data].slice(0, 3)"""

ON_TOP = """all => all.map((one) => {
  const { left, width, bottom } = one.getBoundingClientRect();
  return document.elementFromPoint(left + width / 2, bottom - 2) === one;
})"""
AREA = """(canvas, red) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
  .data.filter((level, place) => place % 4 === 0 && level === red).length"""


def made_up_round(title, last, turns=None, learner=True):
    """Blue drives east along y = 150. Orange stands at (650, 450), is hit on turn 50 and dies at the end."""
    time, still = np.arange(last + 1), np.zeros(last + 1)
    poses = dict.fromkeys(["heading", "gun_heading", "radar_heading"], still)
    blue = {
        "name": "Learner",
        "x": 150 + 400 * time / last,
        "y": still + 150,
        "energy": 100 - 40 * time / last,
    }
    orange = {"name": HOSTILE, "x": still + 650, "y": still + 450, "energy": 100.0 - 16 * (time >= 50)}
    bullet = {"owner": 0, "power": 3.0, "turns": [30, 50], "x": [270, 630], "y": [150, 450]}
    contact = {"tank": 1, "age": time - 1, "x": still + 250, "y": still + 450, "heading": still}
    wave = {
        "shooter": 1,
        "turns": [10, 30],
        "radius": [0, 300],
        "x": 250,
        "y": 450,
        "heading": 180,
        "spread": 30,
        "dangers": [{"turn": 25, "levels": "900"}],
    }
    route = {"turns": [20, 30], "step": 20, "x": np.array([230, 420, 420]), "y": np.array([150, 50, 10])}
    beliefs = [
        {"tank": 0, "contacts": [contact | {"energy": still + 100}], "waves": [wave], "routes": [route]}
    ]
    return {
        "title": title,
        "turns": turns or last,
        "winner": 0,
        "sides": [{"name": HOSTILE, "points": 16.0 * (time >= 50)}, {"name": "bots", "points": still}],
        "tanks": [
            blue | poses | {"side": 0, "alive": time >= 0, "shells": 100 - (time > 30)},
            orange | poses | {"side": 1, "alive": time < last, "shells": None},
        ],
        "bullets": [bullet | {"fate": "tank", "victim": 1}],
        "beliefs": beliefs if learner else [],
    }


def recording(*rounds):
    return {"width": 800, "height": 600, "tank_size": 36.0, "rounds": list(rounds)}


def melee(sides):
    """Ten tanks."""
    played = made_up_round("Round 1", 100, learner=False)
    tanks = [played["tanks"][0] | {"name": f"Tank {number}", "side": number % sides} for number in range(10)]
    named = [played["sides"][0] | {"name": f"Side {number}"} for number in range(sides)]
    return recording(played | {"tanks": tanks, "sides": named})


@pytest.fixture
def open_viewer(open_page, tmp_path):
    def opened(shown=None, reduced_motion="reduce", title=HOSTILE, **options):
        rounds = made_up_round("Round 1", 100), made_up_round("Round 2", 2000, turns=5000, learner=False)
        path = write_replay(tmp_path / "replay.html", shown or recording(*rounds), title, HOSTILE, HOSTILE)
        page = open_page(path, reduced_motion=reduced_motion, **options)
        page.wait_for_selector(".viewer:not([aria-busy])")
        return page

    return opened


def turn_of(page):
    return int(page.get_by_label("Turn", exact=True).input_value())


def shows(page, pane, x, y, colour):
    return tuple(page.locator(f".{pane} canvas").evaluate(PIXEL, [x, y])) == ImageColor.getrgb(colour)


def area(page, pane, colour):
    return page.locator(f".{pane} canvas").evaluate(AREA, ImageColor.getrgb(colour)[0])


def words_on(page, pane):
    """Each text of a fresh drawing, and whether it lies on the canvas at its full width."""
    return page.locator(f".{pane} canvas").evaluate("""(canvas) => {
      const pen = canvas.getContext("2d"), fits = {};
      pen.fillText = (words, x) => {
        const half = pen.measureText(words).width / 2;
        fits[words] = x >= half && x + half <= canvas.clientWidth;
      };
      document.querySelector("[name=turn]").oninput();
      delete pen.fillText;
      return fits;
    }""")


def wait_for_turn(page, turn):
    page.wait_for_selector(f".clock:text-matches('Turn {turn} ')", timeout=20_000)


def test_the_field_and_the_scoreboard_show_the_recorded_turn(open_viewer):
    page = open_viewer()
    assert shows(page, "truth", 150, 138, BLUE)
    assert shows(page, "truth", 650, 438, ORANGE)
    assert page.locator(".shells").all_inner_texts() == ["100 shells", ""]
    page.get_by_label("Turn", exact=True).fill("41")
    assert shows(page, "truth", 314, 138, BLUE)
    assert shows(page, "truth", 468, 315, BLUE)  # The bullet.
    page.get_by_label("Turn", exact=True).fill("50")
    assert shows(page, "truth", 468, 315, GROUND)
    assert shows(page, "truth", 630, 440, FLASH)
    assert page.locator(".level").all_inner_texts() == ["80.0", "84.0"]
    assert page.locator(".shells").first.inner_text() == "99 shells"
    assert page.locator(".points").first.inner_text() == "16 points"
    assert " 50,-80 " in page.locator(".energy polyline").first.get_attribute("points")


def test_the_mouse_steps_scrubs_plays_and_pauses(open_viewer):
    page = open_viewer()
    page.get_by_label("Step forward").click(click_count=3)
    page.get_by_label("Step back").click()
    assert turn_of(page) == 2
    page.get_by_label("Turn", exact=True).click()
    assert turn_of(page) == 50
    chart = page.locator(".energy > svg")
    chart.click(position={"x": 0.8 * chart.bounding_box()["width"], "y": 10})
    assert turn_of(page) == 80
    page.get_by_role("button", name="Play").click()
    wait_for_turn(page, 100)
    assert page.get_by_role("status").inner_text() == f"{HOSTILE} wins"
    assert page.locator(".tank.destroyed").count() == 1
    page.get_by_label("Speed").select_option("0.1")
    page.get_by_role("button", name="Play").click()
    page.get_by_role("button", name="Pause").click()
    paused = turn_of(page)
    page.wait_for_timeout(500)
    assert turn_of(page) == paused < 100


def test_the_keyboard_does_everything(open_viewer):
    page = open_viewer()
    for key, turn in [
        ("ArrowLeft", 0),
        ("Shift+ArrowRight", 25),
        ("ArrowLeft", 24),
        ("End", 100),
        ("Home", 0),
    ]:
        page.keyboard.press(key)
        assert turn_of(page) == turn
    page.keyboard.type("++++-b")
    assert page.get_by_label("Speed").input_value() == "4"
    assert page.locator(".belief").is_visible()
    page.keyboard.press("]")
    assert page.locator(".clock").inner_text() == "Turn 0 of 5,000"
    page.keyboard.type("[ ")
    wait_for_turn(page, 100)


def test_no_clicked_control_keeps_the_keys(open_viewer):
    page = open_viewer(recording(*(made_up_round(f"Round {number}", 2000) for number in (1, 2, 3))))

    def settings():
        return page.locator("select, .switch input").evaluate_all(
            "all => all.map((it) => it.checked ?? it.value)"
        )

    for name in ("round", "speed", "beliefs", "observer", "zoom", "forward", "turn"):
        control = page.locator(f"[name={name}]")
        control.click()
        if name in ("round", "speed", "observer"):
            control.select_option(index=int(name != "observer"))
            page.keyboard.press("Escape")
        chosen = settings()
        for key, turn in [("End", 2000), ("Home", 0), ("ArrowRight", 1)]:
            page.keyboard.press(key)
            assert turn_of(page) == turn, name
        for label in ("Pause", "Play"):
            page.keyboard.press("Space")
            assert page.inner_text("[name=play]") == label, name
        assert settings() == chosen, name


def test_a_control_reached_by_keyboard_keeps_its_own_keys(open_viewer):
    page = open_viewer()
    page.focus("[name=zoom]")
    page.keyboard.press("Space")
    assert page.is_checked("[name=zoom]") and page.inner_text("[name=play]") == "Play"
    page.focus("[name=round]")
    for key in ("ArrowDown", "ArrowRight", "Tab", "Space"):
        page.keyboard.press(key)
    assert page.inner_text(".clock") == "Turn 1 of 5,000" and not page.is_checked("[name=zoom]")


def test_it_plays_at_once_at_the_chosen_speed(open_viewer):
    page = open_viewer(reduced_motion="no-preference")
    page.get_by_label("Round", exact=True).select_option(index=1)
    page.wait_for_selector(".clock:text-matches('Turn [1-9]')")
    page.keyboard.press("Home")
    page.clock.install(time=0)
    page.clock.pause_at(600)
    page.get_by_label("Speed").select_option("8")
    page.get_by_role("button", name="Play").dispatch_event("click")
    page.clock.run_for(500)
    assert turn_of(page) == pytest.approx(8 * 30 / 2, abs=10)


def test_beliefs_stand_beside_the_truth(open_viewer):
    page = open_viewer()
    assert page.locator(".belief").is_hidden()
    page.get_by_text("Learner's beliefs").click()
    assert shows(page, "belief", 250, 450, GROUND)  # Not yet seen.
    page.get_by_label("Turn", exact=True).fill("41")
    for pane, believed in (("belief", True), ("truth", False)):
        assert shows(page, pane, 250, 438, ORANGE) == believed
        assert shows(page, pane, 650, 438, ORANGE) != believed
        assert shows(page, pane, 468, 315, BLUE) != believed
    assert shows(page, "belief", 250, 315, GROUND)
    page.get_by_label("Turn", exact=True).fill("19")
    assert not shows(page, "belief", 250, 315, GROUND)  # The suspected shot.
    assert shows(page, "belief", 420, 30, GROUND)
    page.get_by_label("Turn", exact=True).fill("26")
    assert shows(page, "belief", 420, 30, BLUE)  # The route.
    # The danger lies on the anticlockwise third of the arc.
    assert not shows(page, "belief", 325, 243, GROUND) and shows(page, "belief", 175, 243, GROUND)
    page.get_by_label("Round", exact=True).select_option(index=1)
    assert page.locator(".belief").is_hidden()
    assert page.get_by_label("Learner's beliefs").is_disabled()


def test_the_close_up_magnifies_the_tanks_and_keeps_them_in_sight(open_viewer):
    page = open_viewer()

    def areas():
        return np.array([area(page, "truth", colour) for colour in (BLUE, ORANGE)])

    page.get_by_label("Turn", exact=True).fill("95")
    whole = areas()
    page.keyboard.press("c")
    assert (areas() > 1.1 * whole).all()


def test_the_close_up_keeps_a_believed_tank_in_sight(open_viewer):
    played = made_up_round("Round 1", 100)
    played["beliefs"][0]["contacts"][0]["x"] -= 210
    played["tanks"][1]["y"] -= 300
    page = open_viewer(recording(played))
    page.get_by_label("Turn", exact=True).fill("95")
    page.keyboard.press("b")
    whole = area(page, "belief", ORANGE)
    page.keyboard.press("c")
    assert area(page, "belief", ORANGE) >= 0.9 * whole > 0
    assert len(words_on(page, "belief")) == 2


@pytest.mark.parametrize("sides", [10, 5, 2])
def test_a_desktop_shows_all_ten_tanks_under_the_names_on_the_field(open_viewer, sides):
    page = open_viewer(melee(sides), viewport={"width": 1280, "height": 720})
    assert page.locator(".level").evaluate_all(ON_TOP) == [True] * 10
    assert set(words_on(page, "truth")) <= set(page.locator(".sides .name:visible").all_inner_texts())


def test_a_long_thin_field_has_room_for_names(open_viewer):
    played = made_up_round("Round 1", 100)
    played["tanks"][1] |= {"name": "voidious.Diamond 1.8", "x": played["tanks"][1]["x"] - 270}
    page = open_viewer(recording(played) | {"width": 400, "height": 5000})
    assert words_on(page, "truth") == {"Learner": True, "voidious.Diamond 1.8": True}


def test_a_small_phone_shows_the_field_and_the_clock_under_a_long_title(open_viewer):
    page = open_viewer(title=" vs ".join(["Tracker"] * 10))
    for width, height in [(320, 568), (667, 375)]:
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator(".truth canvas").evaluate_all(ON_TOP) == [True]
        assert page.locator(".clock").evaluate("(clock) => clock.scrollWidth <= clock.clientWidth")
        assert page.locator(".transport").bounding_box()["height"] < 90  # Two rows at most.


def test_a_cut_round_says_so(open_viewer):
    page = open_viewer()
    page.keyboard.press("]")
    page.keyboard.press("End")
    assert page.get_by_role("status").inner_text().startswith("The recording stops here. On turn 5,000")


@pytest.mark.parametrize("width, height", [(360, 740), (1024, 768), (1920, 1080)])
def test_names_stay_text_and_the_page_fits(open_viewer, width, height):
    page = open_viewer(viewport={"width": width, "height": height})
    assert page.locator("img").count() == 0
    for place in ("h1", "header p", ".side h4 .name", ".tank .name >> nth=1", ".footer span"):
        assert page.locator(place).first.text_content() == HOSTILE
    for _ in ("without beliefs", "with them"):
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        play = page.get_by_role("button", name="Play").bounding_box()
        assert play["y"] + play["height"] <= height
        page.keyboard.press("b")


@pytest.mark.parametrize("turns", [100, 700])
def test_an_animation_runs_from_the_first_turn_to_the_last(tmp_path, turns):
    path = write_replay(tmp_path / "replay.GIF", recording(made_up_round("Round 1", turns)), "")
    with Image.open(path) as animation:
        assert 50 <= animation.n_frames <= MAX_FRAMES
        for frame, x in ((0, 150), (animation.n_frames - 1, 550)):
            animation.seek(frame)
            pixel = animation.convert("RGB").getpixel((0.6 * x, 0.6 * (600 - 137)))
            assert pixel == ImageColor.getrgb(BLUE)


def test_an_animation_of_a_thin_field_names_its_tanks_and_tells_long_names_apart(tmp_path, monkeypatch):
    played, written = made_up_round("Round 1", 2), set()
    played["tanks"][1]["name"] = "voidious.Diamond 1.8"
    for side, folder in zip(played["sides"], ("high", "low"), strict=True):
        side["name"] = f"{folder}/a-sweep-of-the-learning-rate/seed-1"
    monkeypatch.setattr(ImageDraw.ImageDraw, "text", lambda _, at, words, *rest, **how: written.add(words))
    write_replay(tmp_path / "thin.gif", recording(played) | {"width": 700, "height": 5000}, "")
    cut = {f"{words[:3]} {words[-6:]}" for words in written if "…" in words}
    assert cut == {"hig seed-1", "low seed-1"}
