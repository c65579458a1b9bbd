"""Opens pages of `explain` and `train` in headless Chromium, offline, and uses their controls.

    python3 browser_check.py SCREENSHOT_FOLDER PAGE...

It needs Debian's chromium and PyPI's playwright, so it is not among the tests that CI runs.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright


def check_picking(page: Page, numbers: dict[str, Any]) -> None:
    def check_shown(index: int) -> None:
        one = numbers["objects"][index]
        assert f"{index + 1}: {one['name']}," in (page.locator("#object :checked").text_content() or "")
        assert page.locator("#ious rect").count() == sum(map(len, one["candidates"]))
        assert page.locator("#candidates path.positive").count() == len(
            numbers["assigners"]["atss"]["positives"][index]
        )
        for key, assigner in numbers["assigners"].items():
            assert page.locator(f"[data-assigner={key}] path").count() == len(assigner["positives"][index])

    count = len(numbers["objects"])
    topmost = page.locator(".pickable").last
    topmost.click()
    clicked = int(topmost.get_attribute("data-object") or "")
    check_shown(clicked)
    page.keyboard.press("ArrowRight")
    check_shown((clicked + 1) % count)
    page.select_option("#object", index=0)
    check_shown(0)
    page.click("#previous")
    check_shown(count - 1)


def check_outputs(page: Page, numbers: dict[str, Any]) -> None:
    for level in page.locator("#levels input").all():
        level.check()
        page.locator("#maps svg.photo").first.hover(position={"x": 100, "y": 100})
    page.locator("#levels input").first.check()
    page.locator("#maps svg.photo").first.hover()
    assert "score" in page.inner_text("#cell")
    assert f"Counted: {numbers['counted']:,}" in page.inner_text("#stages")
    page.locator("#threshold").fill("1")
    assert "Counted: 0." in page.inner_text("#stages")


def check(page: Page, file: Path, screenshot: Path) -> None:
    faults: list[object] = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
    page.goto(file.as_uri())
    page.screenshot(path=screenshot, full_page=True)
    scripts = page.locator("script").all_text_contents()
    assert len(scripts) in (0, 2), "a name became a script"
    numbers = json.loads(scripts[0]) if scripts else {}
    if numbers.get("objects"):
        check_picking(page, numbers)
    if "levels" in numbers:
        check_outputs(page, numbers)
    if numbers.get("gates"):
        page.locator("#gates .heat").last.hover()
        assert "Row" in page.inner_text("#gates")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400, "it does not fit a phone"
    assert not faults, faults


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for name in sys.argv[2:]:
        path = Path(name).resolve()
        tab = browser.new_page(offline=True, viewport={"width": 1280, "height": 900})
        check(tab, path, Path(sys.argv[1]) / f"{path.parent.name}-{path.stem}.png")
        tab.close()
        print("ok", name)
