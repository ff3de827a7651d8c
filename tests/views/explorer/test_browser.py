"""The page, used by mouse and keyboard in Chromium."""

import csv
import io
import re
from base64 import b64decode
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import polars as pl
import pytest
from PIL import Image

import aspecta

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

BLUE, ORANGE = (0x1F, 0x6F, 0xB2), (0xD9, 0x77, 0x1E)
RIGHT_HALF = {"lasso": "0,-9,9,-9,9,9,0,9", "lasso-x": "hand = left", "lasso-y": "job = cook"}
# Zero is in the middle, and the left-handed are to its right.
CENTRED = {"x": "hand = left", "y": "job = cook", "zoom": "-3,3,-3,3"}


@pytest.fixture
def visit(context, explorer):
    """Open a view. The test fails if a script throws, breaks the policy or asks another host."""
    problems = []

    def open_(url=explorer.url, **view):
        page = context.new_page()
        origin = url.partition("#")[0]
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("console", lambda m: "Content Security" in m.text and problems.append(m.text))
        page.on("request", lambda r: r.url.startswith(origin) or problems.append(r.url))
        page.goto(url + (f"#{urlencode(view)}" if view else ""))
        expect(page.locator("#size")).not_to_be_empty()
        return settled(page)

    yield open_
    for page in context.pages:
        page.close()
    assert problems == []


def settled(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    return page


def served(source, port=0):
    return aspecta.explore(source, port=port, browser=False, block=False)


def expect_zoom(page, edges):
    expect(page).to_have_url(re.compile(re.escape(urlencode({"zoom": edges})) + "(&|$)"))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def at(page, x, y):
    """The pixel of a coordinate in the CENTRED view."""
    box = page.locator("#stage").bounding_box()
    return box["x"] + box["width"] * (x + 3) / 6, box["y"] + box["height"] * (3 - y) / 6


def drag(page, *corners):
    page.mouse.move(*at(page, *corners[0]))
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*at(page, *corner))
    page.mouse.up()


def pixels(page):
    url = settled(page).locator("#points").evaluate("canvas => canvas.toDataURL()")
    return np.asarray(Image.open(io.BytesIO(b64decode(url.partition(",")[2]))))


def has_colour(image, colour):
    return (
        (np.abs(image[..., :3] - np.array(colour)).max(axis=-1) < 8) & (image[..., 3] > 99)
    ).any()


def expect_neighbours(page, result):
    expect(page.locator("#neighbours li a")).to_have_text(result["label"].to_list())


def test_points_are_drawn_where_they_belong_and_in_their_colour(visit):
    left, right = np.array_split(pixels(visit(**CENTRED, colour="axis:hand = left")), 2, axis=1)
    assert (has_colour(right, BLUE), has_colour(right, ORANGE)) == (True, False)
    assert (has_colour(left, BLUE), has_colour(left, ORANGE)) == (False, True)


def test_hovering_names_a_point_and_clicking_opens_it(visit, people):
    page = visit(**CENTRED)
    points = people.left_out[:, [people.axis_position(CENTRED[side]) for side in "xy"]]
    row = int(points.sum(axis=1).argmax())
    pixel = at(page, *points[row].tolist())
    page.mouse.move(*pixel)
    expect(page.get_by_role("tooltip")).to_contain_text(people.member_labels[row])
    expect(page.get_by_role("tooltip")).to_contain_text("as the graph states it: ")
    page.mouse.click(*pixel)
    expect(page.locator("#entity h2")).to_have_text(people.member_labels[row])
    page.go_back()
    expect(page.locator("#entity h2")).to_have_text("Look around")


def test_search_then_sliders_update_the_neighbours(visit, people):
    page = visit()
    page.keyboard.type("/ann")
    expect(page.locator("#matches [role=option]")).to_have_count(3)
    settled(page).keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect_neighbours(page, people.similar("Ann Lee"))
    page.get_by_label("Weight of job", exact=True).press("Home")
    expect_neighbours(page, people.similar("Ann Lee", ignore="job"))
    page.get_by_label("Weight of hand", exact=True).press("Home")
    page.get_by_label("Weight of luck", exact=True).press("Home")
    expect(page.locator("#neighbours")).to_contain_text("No axis is left")
    page.get_by_label("Filter axes").fill("cook")
    press(page, "Only job = cook")
    expect_neighbours(page, people.similar("Ann Lee", on="cook"))
    press(page, "Reset")
    expect_neighbours(page, people.similar("Ann Lee"))


def test_a_lasso_is_exported_and_outlasts_a_change_of_plane(visit, people):
    page = visit(**CENTRED)
    whole = pixels(page)
    press(page, "Lasso")
    drag(page, (0, -2.9), (2.9, -2.9), (2.9, 2.9), (0, 2.9))
    lefties = people.coordinates.ids.take(
        np.flatnonzero(people.labels[:, people.axis_position("left")] == 1)
    )
    expect(page.locator("#selection h2")).to_have_text(f"{len(lefties)} selected")
    changed = np.array_split(pixels(page)[..., 3] != whole[..., 3], 2, axis=1)
    assert changed[0].any(), "the others fade"
    press(page, "PCA of the original")
    expect(page.locator("#x-title")).to_contain_text("original vectors")
    with page.expect_download() as download:
        press(page, "Export CSV")
    with download.value.path().open(encoding="utf-8") as file:
        assert [row["id"] for row in csv.DictReader(file)] == list(lefties)


def test_a_copied_link_restores_the_whole_view(visit):
    page = visit(**CENTRED, entity="Joanna")
    page.keyboard.down("Shift")
    drag(page, (-2, -2), (2, -2), (0, 2))
    page.keyboard.up("Shift")
    drag(page, (0, 0), (0.5, 0.5))
    page.mouse.wheel(0, -100)
    expect(page).to_have_url(re.compile(r"zoom=-2\.\d"))
    page.get_by_label("Colour").select_option("axis:job = <b>judge</b>")
    page.get_by_label("Number of neighbours").select_option("5")
    page.get_by_label("Weight of job", exact=True).press("End")
    press(page, "Facts")
    press(page, "Copy link")

    def seen(page):
        picture = pixels(page).tobytes()
        return picture, page.inner_text("main"), page.text_content("#neighbours")

    before = seen(page)
    link = page.evaluate("navigator.clipboard.readText()")
    expect(page).to_have_url(link)
    assert "×16" in before[1]
    assert seen(visit(link)) == before


def test_labels_stay_text(visit):
    label = "<img src=x onerror=alert(1)>"
    page = visit(entity="p001", tab="facts", colour="relation:job", x="job = <b>judge</b>")
    page.locator("#facts").get_by_role("link", name=label).click()
    expect(page.locator("#entity h2")).to_have_text(label)
    page.fill("#search", "<img")
    for place in ("#marks", "#matches"):
        expect(page.locator(place)).to_contain_text(label)
    for place in ("#legend", "#x-title", "#profile"):
        expect(page.locator(place)).to_contain_text("<b>judge</b>")
    assert page.locator("img").count() == page.locator("b:text-is('judge')").count() == 0


def test_an_axis_no_better_than_chance_is_marked_everywhere(visit):
    weights = {"rest": 0, "relation": "1:luck"}
    view = {"x": "luck = good", "y": "hand = left", "colour": "relation:luck", "entity": "Ann"}
    page = visit(**view, **weights)
    places = ["#x-title", "#pickers", "#legend", "#weights", "#profile"]
    for place in [*places, "#neighbours li:first-child .bars"]:
        expect(page.locator(place)).to_contain_text("no better than chance")
    expect(page.locator("#y-title")).to_have_text("hand = left")


def test_several_spaces_can_be_switched_between(visit):
    page = visit(entity="Ann")
    page.get_by_label("Space", exact=True).select_option("place")
    expect(page.locator("#size")).to_have_text("200 members · 2 axes")
    expect(page.locator("#x-title")).to_contain_text("lies = ")
    expect(page.locator("#elsewhere")).to_have_text("Not in place, but in person")
    page.locator("#elsewhere a").click()
    expect(page.locator("#neighbours li")).to_have_count(10)
    page.fill("#search", "q199 name")
    expect(page.locator("#matches")).to_contain_text("in place")
    page.keyboard.press("Enter")
    expect(page.locator("#size")).to_have_text("200 members · 2 axes")
    expect(page.locator("#entity h2")).to_have_text("Name q199")
    page.go_back()
    expect(page.locator("#entity h2")).to_have_text("Ann")


def test_a_stale_link_says_what_is_wrong_and_leaves_the_page_usable(visit):
    page = visit(space="gone", x="age = old", entity="Joana", axis="2:eyes = blue", zoom="1,a")
    for problem in ("no space “gone”", "Unknown axis 'age = old'", "eyes = blue"):
        expect(page.get_by_role("alert")).to_contain_text(problem)
    expect(page.locator("#entity")).to_contain_text("Did you mean p005 (Joanna)")
    page.get_by_label("Across").select_option("job = cook")
    expect(page.locator("#x-title")).to_have_text("job = cook")
    assert pixels(page).any()


def test_hundreds_of_axes_stay_folded(visit, people):
    copies = np.arange(600) % len(people.axes)
    suffix = pl.format(" {}", pl.int_range(pl.len()))
    axes = people.axes[copies].with_columns(pl.col("name", "value_label") + suffix)
    arrays = {name: getattr(people, name)[:, copies] for name in ("left_out", "labels")}
    wide = replace(people, axes=axes, **arrays)
    with served(wide) as explorer:
        page = visit(explorer.url)
        expect(page.get_by_role("slider")).to_have_count(3)
        page.get_by_label("Filter axes").fill(" 599")
        expect(page.get_by_role("slider")).to_have_count(2)


def test_the_first_view_frames_the_bulk_and_the_open_entity(visit, people):
    scores = np.array(people.left_out)
    scores[7] = 500
    far = replace(people, left_out=scores)

    def highest_tick(page):
        return max(map(float, settled(page).locator("#grid text").all_text_contents()))

    with served(far) as running:
        page = visit(running.url)
        assert highest_tick(page) < 10
        press(page, "Show all")
        expect(page).to_have_url(re.compile("zoom=all"))
        assert highest_tick(page) >= 400
        assert highest_tick(visit(running.url, entity="p007")) >= 400


def test_a_refit_under_an_open_page_is_told_and_then_shown(visit, planted, tmp_path):
    planted["person"].save(tmp_path / "fit")
    with served(tmp_path / "fit") as running:
        page = visit(running.url)
        planted["place"].save(tmp_path / "fit")
        press(page, "PCA of the axes")
        expect(page.get_by_role("alertdialog")).to_contain_text("The fit has changed")
        press(page, "Load the current fit")
        expect(page.locator("#size")).to_have_text("200 members · 2 axes")
        expect(page.locator("#x-title")).to_contain_text("PC 1")


def test_a_page_waits_for_a_restart_and_takes_no_answer_from_another_fit(visit, planted, tmp_path):
    folder = tmp_path / "fit"
    planted["person"].save(folder)
    with served(folder) as first:
        page = visit(first.url, **CENTRED, **RIGHT_HALF)
    dialog = page.get_by_role("alertdialog")
    press(page, "Export CSV")
    expect(dialog).to_contain_text("The explorer has stopped")
    page.keyboard.press("Escape")
    expect(dialog).to_be_visible()
    with page.expect_download() as download:
        second = served(folder, first.port)
    with second:
        assert download.value.path().read_text(encoding="utf-8").startswith('"id"')
        expect(dialog).to_be_hidden()

    replace(planted["place"], class_id="person").save(folder)
    with served(folder, first.port):
        page.locator("#stage").press("Enter")
        expect(dialog).to_contain_text("The fit has changed")
        expect(page.locator("#entity h2")).to_have_text("Look around")


def test_back_undoes_one_gesture(visit):
    page = visit(**CENTRED, entity="Ann")
    factor = page.locator(".of-relation", has_text="job").locator(".factor")
    box = page.get_by_label("Weight of job", exact=True).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 8)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + 8, steps=4)
    page.mouse.up()
    drag(page, (0, 0), (1, 0), (1, 1), (0, 1))
    for _ in range(2):
        press(page, "Facts")
    page.go_back()
    expect(page.locator("#neighbours")).to_be_visible()
    assert urlencode({"zoom": CENTRED["zoom"]}) not in page.url
    page.go_back()
    expect_zoom(page, CENTRED["zoom"])
    expect(factor).to_have_text("×16")
    page.go_back()
    expect(factor).to_have_text("×1")
    expect(page.locator("#entity h2")).to_have_text("Ann")


def test_the_keyboard_alone_zooms_selects_lists_and_keeps_its_focus(visit, people):
    page = visit(**CENTRED)

    def enter(name):
        button = page.get_by_role("button", name=name, exact=True)
        button.press("Enter")
        return button

    expect(enter("Zoom in")).to_be_focused()
    expect_zoom(page, "-2,2,-2,2")
    for _ in range(5):
        page.locator("#stage").press("ArrowRight")
    expect_zoom(page, "0,4,-2,2")
    enter("Select in view")
    x, y = (people.left_out[:, people.axis_position(CENTRED[side])] for side in "xy")
    inside = people.member_labels.filter((x > 0) & (x < 4) & (abs(y) < 2))
    expect(page.locator("#selection")).to_contain_text(f"{len(inside)} of {len(inside)}")
    enter(f"List all {len(inside)}")
    expect(page.locator("#selection a")).to_have_text(sorted(inside, key=str.lower))
    page.keyboard.press("Enter")
    expect(page.locator("#entity")).to_be_focused()
    for name in ("Profile", "Neighbours", "In the original vectors", "PCA of the axes", "Reset"):
        button = enter(name)
        settled(page)
        expect(button).to_be_focused()


def test_a_phone_shows_the_entity_at_once_fits_long_names_and_zooms_by_a_pinch(visit, context):
    page = visit(**CENTRED, **RIGHT_HALF)
    page.set_viewport_size({"width": 360, "height": 640})
    page.fill("#search", "very long")
    page.keyboard.press("Enter")
    expect(page.locator("#entity h2")).to_contain_text("Very")
    expect(page.locator("#entity h2")).to_be_in_viewport(ratio=1)
    for part in ("html", "aside"):
        assert settled(page).locator(part).evaluate("node => node.scrollWidth <= node.clientWidth")

    touch = context.new_cdp_session(page)
    x, y = at(page, 0, 0)
    for kind, reach in (("touchStart", [-20, 20]), ("touchMove", [-40, 40]), ("touchEnd", [])):
        fingers = [{"id": n, "x": x + offset, "y": y} for n, offset in enumerate(reach)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(page).to_have_url(re.compile(r"zoom=-1\.[45]\d*%2C1\.[45]"))


def test_the_points_follow_a_change_to_dark_mode(visit):
    page = visit(**CENTRED, colour="axis:hand = left")
    page.emulate_media(color_scheme="dark")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    dot = page.locator("#legend .dot").first.evaluate(
        "dot => getComputedStyle(dot).backgroundColor"
    )
    blue = [int(part) for part in re.findall(r"\d+", dot)]
    assert sum(blue) > sum(BLUE)
    assert has_colour(pixels(page), blue)


def test_a_right_to_left_label_stays_before_its_count(visit, people):
    axes = people.axes.with_columns(pl.col("value_label").replace("left", "שמאל"))
    with served(replace(people, axes=axes)) as running:
        entry = visit(running.url, colour="relation:hand").locator("#legend span", has_text="שמאל")
        label, number = (entry.locator(tag).bounding_box()["x"] for tag in ("bdi", "small"))
        assert label < number


def test_an_axis_stands_beside_its_controls(visit, people):
    axis = people.axes.row(people.axis_position("left"), named=True)
    page = visit(**CENTRED, entity="Ann", tab="profile")
    figures = f"κ {axis['kappa']:.2f}, untrained {axis['kappa_untrained']:.2f}"
    expect(page.locator("#x-figures")).to_contain_text(axis["reading"] + figures)
    assert "know" not in page.text_content("main").lower()


def test_a_predicted_link_opens_to_its_reasons(visit, with_model):
    page = visit(with_model.url, entity="Ada")
    press(page, "Predictions")
    page.get_by_label("Relation to predict").select_option("speaks")
    first = page.locator("#links li").first
    expect(first).to_contain_text("<b>French</b> the graph states it")
    first.locator("summary").click()
    expect(first.locator(".reason").first).to_contain_text("Ada → from → land0")
