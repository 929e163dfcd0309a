"""The page in headless Chromium, used with the mouse and the keys."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import firesentry_data as fs
from firesentry_data.align.control_points import read_control_points
from firesentry_data.geometry import grid
from firesentry_data.segment.patches import spread_points
from firesentry_data.store.dataset import open_store
from tests.making import fires, iou
from tests.viewer import browsing
from tests.viewer.test_placing import CELLS, landmarks
from tests.viewer.test_reviewing import say, start
from tests.viewer.visiting import CLICKED, SIDE, SPAN_S, filled, fire, saved_prompts, write_perfect_forecast

MARKUP = "<img src=x onerror=alert(1)><b>wide</b>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def tab():
    if not browsing.chromium():
        pytest.skip("there is no Chromium on PATH; install it, or set FIRESENTRY_CHROMIUM")
    with sync_playwright() as playwright:
        yield browsing.launch(playwright).new_page(viewport={"width": 1366, "height": 650})


@pytest.fixture
def page(client, tab):
    """No script may fail, and nothing may be asked of another server."""
    errors, requests = [], []
    listeners = {"pageerror": lambda error: errors.append(error), "request": lambda sent: requests.append(sent.url)}
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    toasts = tab.locator("#toasts").inner_text()
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (errors, toasts) == ([], "")
    assert [each for each in requests if not each.startswith(client.viewer.url)] == []


def shows(page, frame):
    expect(page.locator("#sheet")).to_have_attribute("data-frame", str(frame))


def shape(page, kind):
    return filled(page.locator(f"#shapes .{kind}").get_attribute("d"))


def button(page, name):
    return page.get_by_role("button", name=name)


@pytest.mark.parametrize("chunk", ["elapsed/0", "heat/0.0.0"])
def test_a_damaged_region_leaves_the_others_to_be_seen(tab, store, chunk):
    (store / "A" / chunk).unlink()
    with fs.view(store, browser=False) as viewer:
        tab.goto(viewer.url)
        expect(tab.locator("#toasts")).to_contain_text("missing or damaged")
        expect(tab.get_by_label("Region")).to_have_value("B")
        shows(tab, 0)
        tab.goto("about:blank")


def test_watching_a_region_and_its_forecast(page, client, burned):
    write_perfect_forecast(burned, burned.with_name(f"{MARKUP[:28]}.zarr"))
    page.goto(client.viewer.url + "#layer=truth")
    shows(page, 0)
    for key in ("Shift+ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    shows(page, 11)
    drawn = page.evaluate(
        f"[...document.getElementById('picture').getContext('2d').getImageData(0, 40, {SIDE}, 1).data]"
    )
    assert (np.reshape(drawn, (SIDE, 4))[:, :3] == open_store(burned).region("A")["ir"][11][40]).all()
    assert (shape(page, "fire") == fire(burned, "truth", 11)).all()
    expect(page.locator("#transport")).to_contain_text("2025-03-01 14:03:21 UTC+08:00")
    page.keyboard.press("Space")
    shows(page, 23)
    page.locator("#scrubber").click(position={"x": 60, "y": 10})
    shows(page, 1)
    page.select_option("[name=other]", "threshold")
    expect(page.locator("#notes")).to_have_text("Not labelled in both layers")

    page.keyboard.press("4")
    shows(page, 17)
    page.keyboard.press("ArrowLeft")
    shows(page, 16)
    assert (shape(page, "predicted") == fire(burned, "truth", 16)).all()
    assert (shape(page, "before") == fire(burned, "truth", 12)).all()
    expect(page.locator("#panel option")).to_have_text(f"{MARKUP[:28]}.zarr, from frame 12")

    client.viewer.close()
    expect(page.locator("#offline")).to_be_visible()


@pytest.mark.usefixtures("sam2")
def test_clicking_undoing_reloading_and_propagating(page, client, burned):
    main = fires(fire(burned, "truth", CLICKED))[0]
    points = [*spread_points(main, 3), (4, 6)]
    page.goto(f"{client.viewer.url}#mode=label&frame={CLICKED}")
    shows(page, CLICKED)
    expect(button(page, "Undo")).to_be_disabled()
    for point, side in zip([*points, (80, 80)], ["left"] * 3 + ["right"] * 2, strict=True):
        page.mouse.click(*browsing.on_screen(page, point, SIDE), button=side)
    page.keyboard.press("Control+z")
    expect(page.locator("#preview")).to_have_attribute("aria-busy", "false")
    outline, [saved] = shape(page, "outline"), saved_prompts(burned)
    assert iou(outline, main) > 0.8
    assert (saved["frame"], saved["labels"]) == (CLICKED, [1, 1, 1, 0])
    assert np.abs(np.subtract(saved["points"], points)).max() < 0.25

    page.reload()
    expect(page.locator(".pin")).to_have_count(4)
    assert (shape(page, "outline") == outline).all()
    page.get_by_label("From frame").fill(str(CLICKED))
    page.get_by_label("To frame").fill(str(CLICKED + 1))
    page.get_by_label("Also look for fires").uncheck()
    button(page, "Propagate").click()
    expect(page.locator("#panel")).to_contain_text("Done.")
    assert (shape(page, "fire") == fire(burned, "sam2", CLICKED)).all()
    assert fire(burned, "sam2", CLICKED)[outline].all()


def test_reviewing_from_the_keyboard(page, client, burned):
    page.goto(client.viewer.url + "#mode=review&layer=truth")
    page.get_by_label("N", exact=True).fill("10")
    page.get_by_label("Reviewers").fill("reviewer-a")
    page.keyboard.press("Enter")
    for frame, keys in [(0, ["a"]), (10, ["r", MARKUP, "Enter"]), (20, ["a"])]:
        expect(page.locator("#panel h3").first).to_have_text(f"Frame {frame}")
        expect(button(page, "Approve")).to_be_enabled()
        for key in keys:
            (page.keyboard.insert_text if key == MARKUP else page.keyboard.press)(key)
    expect(page.locator("#panel")).to_contain_text("Nothing in this region waits")
    page.keyboard.press("ArrowUp")
    expect(page.locator("#panel .notice.bad")).to_have_text(f"reviewer-a: {MARKUP}")
    assert page.locator("#panel img").count() == 0
    frames = fs.review_status(burned).regions["A"].frames
    assert (frames["accepted"], frames["rework"]) == (2, 1)

    # Should a fault ever let text through as markup, the browser refuses it.
    attempt = f"try {{ document.body.innerHTML = {json.dumps(MARKUP)} }} catch (error) {{ error.message }}"
    assert "TrustedHTML" in page.evaluate(attempt)


def test_a_verdict_is_hidden_from_whoever_may_still_have_to_give_one(page, client):
    start(client)
    for frame in (0, 10, 20):  # all of them, or choosing that name would move on to the next
        say(client, "reviewer-a", frame)
    page.goto(client.viewer.url + "#mode=review")
    for person, standing, verdicts in [("", "approval", 0), ("reviewer-b", "you", 0), ("reviewer-a", "approval, 1", 1)]:
        page.get_by_label("You are").select_option(person)
        expect(page.locator("#panel p:has(.dot)")).to_contain_text(f"Waiting for {standing}")
        expect(page.get_by_text("reviewer-a approved")).to_have_count(verdicts)


def test_placing_control_points(page, client, burned, camera):
    page.goto(client.viewer.url + "#mode=place&frame=7")
    shows(page, 0)
    expect(page.locator("footer")).to_be_hidden()
    for point in landmarks(camera):
        page.mouse.click(*browsing.on_screen(page, point["pixel"], SIDE))
        for text in point["place"][::-1]:
            page.keyboard.insert_text(text)
            page.keyboard.press("Tab")
    expect(page.locator(".misfit").last).to_contain_text(" m")
    page.reload()
    expect(page.locator(".pin")).to_have_count(5)
    saved = read_control_points(burned.with_suffix(".gcps") / "A.csv", None)
    assert np.abs(saved.pixels - grid.transform(camera.to_picture(SPAN_S[0]), CELLS)).max() < 0.75
    assert saved.places == pytest.approx(np.array([each["place"] for each in landmarks(camera)], float), abs=1e-8)

    paste = """(field, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text", text);
        field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    for latitude, between, longitude in [("N 41° 23.2'", " ", "W 8° 37.2'"), ("41.3", " ", "-8.6"), ("4,1", "; ", "8")]:
        page.get_by_label("Latitude 1").evaluate(paste, latitude + between + longitude)
        expect(page.get_by_label("Latitude 1")).to_have_value(latitude)
        expect(page.get_by_label("Longitude 1")).to_have_value(longitude)
