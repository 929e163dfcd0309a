"""How soon the page of `firesentry-data view` shows a frame, and answers a click.

Each time is taken in headless Chromium, from the input event until the changed page has been painted. The long region
repeats the short one's chunks as hard links, so its files are read from memory, as a region just ingested would be.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from inputs import Folders, simulated_store
from playwright.sync_api import Page, sync_playwright
from printing import header, row

import firesentry_data as fs
from firesentry_data.segment.patches import spread_points
from firesentry_data.spec.prompts import read_prompts, written
from firesentry_data.store import metadata, provenance
from firesentry_data.store.chunks import chunk_name
from firesentry_data.store.dataset import Region, open_store
from firesentry_data.store.groups import GroupWriter
from firesentry_data.synthetic.burn import simulate

SHORT, LONG, JUMPS, CLICKS = 96, 10_000, 40, 12

# Resolves with the milliseconds from the next `event` until an element's attribute is set to pass `test`, and painted.
TIMER = """([event, id, attribute, test]) => {
  const element = document.getElementById(id), before = element.getAttribute(attribute);
  window.timed = new Promise((resolve) => addEventListener(event, ({ timeStamp }) => {
    const observer = new MutationObserver(() => {
      if (test ? element.getAttribute(attribute) !== test : element.getAttribute(attribute) === before) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    });
    observer.observe(element, { attributeFilter: [attribute] });
  }, { once: true, capture: true }));
}"""
SCRUBBED, STEPPED = ["pointerdown", "sheet", "data-frame", None], ["keydown", "sheet", "data-frame", None]
OUTLINED = ["pointerup", "preview", "aria-busy", "false"]


def lengthened(region: Region, store: Path) -> Path:
    """The region over and over, with its automatic prompts."""
    out = GroupWriter(store / region.name, {})
    for name, array in region.arrays.items():
        if "y" not in array.attrs["_ARRAY_DIMENSIONS"]:
            values = np.arange(LONG) if name == "elapsed" else np.resize(array.read(), (LONG, *array.shape[1:]))
            out.extend(**{name: values})
            continue
        (folder := out.folder / name).mkdir(parents=True)
        for index in range(-(-LONG // array.chunk_shape[0])):
            source, target = (chunk_name(each, len(array.shape)) for each in (index % array.chunk_count, index))
            os.link(array.path / source, folder / target)
        records = [each | {"frames": [[0, LONG]]} for each in provenance.records(array.attrs)]
        (folder / ".zarray").write_text(json.dumps(array.zarray | {"shape": [LONG, *array.shape[1:]]}))
        (folder / ".zattrs").write_text(json.dumps(array.attrs | provenance.as_attrs(records)))
    out.close()
    metadata.write_group(out.folder, region.attrs)
    metadata.write_root(store, "dataset", {})
    prompts, folder = (
        read_prompts(region.path.parent.with_suffix(".prompts") / "sam2.json"),
        store.with_suffix(".prompts"),
    )
    repeats = range(0, LONG - SHORT, SHORT)
    folder.mkdir()
    moved = (each.model_copy(update={"frame": each.frame + start}) for each in prompts.prompts for start in repeats)
    (folder / "sam2.json").write_text(written(moved, folder))
    return store


def timed(page: Page, what: list[str | None], act: Callable[[], object]) -> float:
    page.evaluate(TIMER, what)
    act()
    return page.evaluate("window.timed")


def visit(page: Page, address: str) -> None:
    page.goto("about:blank")
    page.goto(address)
    page.wait_for_selector("#sheet[data-frame]")
    page.get_by_text("Up to").wait_for()


def use(page: Page, store: Path, url: str) -> None:
    region = open_store(store).region("A")

    def report(what: str, times_ms: list[float]) -> None:
        row(f"{region.frames:,}", what, len(times_ms), f"{np.median(times_ms):.0f}", f"{max(times_ms):.0f}")

    for what, shown in {"infrared": "", "heat, with a difference": "&picture=heat&other=truth"}.items():
        visit(page, f"{url}#layer=sam2{shown}")
        box = page.locator("#scrubber").bounding_box()
        places = box["x"] + box["width"] * (np.arange(1, JUMPS + 1) * 0.382 % 0.98 + 0.01)
        jumps = [partial(page.mouse.click, x, box["y"] + 10) for x in places]
        report(f"A jump on the timeline, {what}", [timed(page, SCRUBBED, jump) for jump in jumps])
    visit(page, f"{url}#layer=sam2")
    step = partial(page.keyboard.press, "ArrowRight")
    report("The next frame, infrared", [timed(page, STEPPED, step) for _ in range(JUMPS)])

    frame = region.frames // SHORT * SHORT - 10
    visit(page, f"{url}#layer=sam2&mode=label&frame={frame}")
    # On so small a fire a click may land on an earlier one's pin, which would remove that.
    page.evaluate("document.getElementById('pins').style.pointerEvents = 'none'")
    box, times_ms = page.locator("#sheet").bounding_box(), []
    fire = region.layer("truth")[frame] == 1
    inside = spread_points(fire, 8)
    for at, point in enumerate([*inside[:2], *spread_points(~fire, CLICKS - 1), *inside[2:]]):
        x, y = (np.array(point) + 0.5) / fire.shape[::-1] * [box["width"], box["height"]] + [box["x"], box["y"]]
        times_ms.append(timed(page, OUTLINED, partial(page.mouse.click, x, y, button="right" if at > 1 else "left")))
        page.wait_for_timeout(200)
    report("The first click, with loading SAM2", times_ms[:1])
    report("A further click", times_ms[1 : CLICKS + 1])
    report("The first click that removes ground, with reading the heat", times_ms[CLICKS + 1 : CLICKS + 2])
    report("A further click that removes ground", times_ms[CLICKS + 2 :])


def response(folders: Folders) -> None:
    short = simulated_store(folders.scratch / "short", simulate(duration_s=SHORT), SHORT)
    fs.annotate(short, quality="fast")
    long = lengthened(open_store(short).region("A"), folders.scratch / "long" / "burn.zarr")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        header("Frames", "Until it shows", "Tries", "Median, ms", "Slowest, ms")
        for store in (short, long):
            command = [sys.executable, "-m", "firesentry_data", "view", store, "--no-browser"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
                try:
                    use(page, store, server.stdout.readline().strip())
                finally:
                    server.terminate()
