"""The report's own file in headless Chromium."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from object_files import coco, image, white_box
from PIL import Image
from report_fixtures import SOILED, flat_streets, report

from synthgen.report.overlays import colour

__all__ = ["flat_streets", "report"]  # fixtures

MARKUP = "</script><b id=loose>&amp;\"'<!--{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *quiet])


@pytest.fixture
def opened(browser):
    """Opens page.html. At the test's end, the page has asked for no other file and logged nothing."""
    page, requests, messages = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", messages.append)
    page.on("pageerror", messages.append)

    def run():
        page.goto(Path("page.html").resolve().as_uri())
        return page

    yield run
    assert ([url for url in requests if not url.startswith("data:")], messages) == ([page.url], [])
    page.close()


def screenshot(locator):
    return np.array(Image.open(io.BytesIO(locator.screenshot())).convert("RGB")).astype(int)


def test_filters_overlays_and_the_viewer(report, flat_streets, opened, read_samples):
    flat_streets()
    report(SOILED.replace("copies: 3", "copies: 8"), "--recipe", "r.yaml")
    page, stored = opened(), read_samples("out")
    tiles = page.locator(".tile")

    def keys():
        return set(page.locator(".tile .picture img:first-child").evaluate_all("images => images.map(own => own.alt)"))

    assert tiles.count() < len(stored)
    page.get_by_role("button", name="Show more").click()
    assert keys() == {sample["__key__"] for sample in stored}
    page.select_option("[name=soil]", "dust")
    dusty = [sample for sample in stored if sample["json"]["soil"] == "dust"]
    assert keys() == {sample["__key__"] for sample in dusty}
    page.locator("#classes .bar", has_text="car").click()
    assert keys() == {sample["__key__"] for sample in dusty if 2 in sample["mask.png"]} != set()

    page.get_by_label("soiling").uncheck()
    plain = screenshot(tiles.first.locator(".picture"))
    page.get_by_label("mask").check()
    tint = screenshot(tiles.first.locator(".picture")) - plain * (1 - 80 / 255)
    middle = tint.shape[1] // 2  # mirrored, so the sky is on the left
    for half, label in ((tint[:, :middle], 1), (tint[:, middle:], 0)):
        assert np.allclose(np.median(half, axis=(0, 1)), np.multiply(colour(label), 80 / 255), atol=3)
    assert page.locator("#legend span").all_inner_texts() == ["road", "sky", "car", "ignored"]

    page.get_by_label("before and after").check()
    assert page.locator(".tile .before").count() == tiles.count()
    assert page.locator(".tile .layer").count() == 0
    page.get_by_label("mask").check()
    tiles.first.click()
    assert page.locator("#views figure").count() == 3
    assert "images/0.png" in page.inner_text("#facts")
    first = page.inner_text("#viewed")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#viewed") in keys() - {first}
    page.keyboard.press("Escape")
    assert not page.is_visible("#viewer")


def test_streams_and_domains_filter_together(report, flat_streets, opened, write, cli):
    flat_streets(count=2)
    recipe = """
        name: r
        sources: {streets: {format: masks, path: streets}}
        generators: {foggy: {type: weather, from: streets, kinds: [fog], severity: [1, 2]}}
        splits: {train: [{from: streets}, {from: foggy, count: 12}]}
    """
    report(recipe)
    # Finding real domains takes a pretrained network.
    (shard,) = Path("out").glob("*.tar")
    shard.write_bytes(shard.read_bytes().replace(b'"severity":', b'"domain":  '))
    cli("report", "out", "--out", "page.html")
    page = opened()
    page.select_option("[name=domain]", "2")
    captions = page.locator(".tile small").all_inner_texts()
    assert len(captions) == shard.read_bytes().count(b'"domain":  2') > 0
    assert all("domain 2" in caption for caption in captions)
    page.select_option("[name=stream]", "streets")
    assert page.inner_text("#matches") == "No sample on this page matches."
    page.select_option("[name=domain]", "all")
    assert page.locator(".tile b").all_inner_texts() == ["streets"] * 2


def test_boxes_lie_on_their_objects_and_names_stay_text(report, opened, cli, write):
    file = "<b id=loose>&amp;'.png"
    for name, size in ((file, (300, 400)), ("wide.png", (300, 400))):
        image(f"photos/{name}", size, white=(30, 100, 200, 220))
    boxes = [{"bbox": [30, 100, 170, 120], "image_id": number} for number in range(2)]
    coco("photos/labels.json", boxes, [file, "wide.png"], {1: MARKUP, 2: "__proto__"}, (300, 400))
    report(
        json.dumps(
            {
                "name": "r",
                "sources": {MARKUP: {"format": "coco", "path": "photos"}},
                "augmentations": {"constructor": [{"Resize": {"size": [200, 500]}}]},
                "splits": {"train": [{"from": MARKUP}, {"from": MARKUP, "augment": "constructor"}]},
            }
        )
    )
    metrics = {"ap": {MARKUP: 0.5}, "conditions": {MARKUP: {"ap": {"a": 0.25}}}, MARKUP: {MARKUP: MARKUP}}
    write("out/evaluation/detection/metrics.json", json.dumps(metrics | {"setup": {MARKUP: MARKUP}}))
    cli("report", "out", "--out", "page.html")
    page = opened()
    assert page.locator("[name=class] option").all_text_contents() == ["all", MARKUP, "__proto__"]
    for section in ("splits", "legend", "grid", "classes", "evaluation"):
        assert MARKUP in page.text_content(f"#{section}")

    assert page.locator("#evaluation .bar b").all_inner_texts() == ["50.0%", "25.0%"]

    frames = page.locator(".tile .frame").all()
    drawn = [(frame.bounding_box(), frame.locator(".box").bounding_box()) for frame in frames]
    page.get_by_label("boxes").uncheck()
    assert len(frames) == 4
    for frame, (outer, box) in zip(frames, drawn, strict=True):
        left, top = box["x"] - outer["x"], box["y"] - outer["y"]
        seen = np.add(white_box(screenshot(frame)[6:-6, 6:-6]), 6)  # clear of the tile's round corners
        assert np.allclose(seen, [left, top, left + box["width"], top + box["height"]], atol=2.5)

    page.locator(".tile").first.click()
    facts = ""
    for _ in frames:
        page.keyboard.press("ArrowRight")
        facts += page.inner_text("#facts")
    assert file in facts
    assert page.locator("#loose").count() == 0
