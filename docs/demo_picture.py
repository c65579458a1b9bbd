"""Makes the README's picture from three panels of an explaining page, with Debian's chromium and PyPI's playwright.

python3 demo_picture.py PAGE PICTURE
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

ARRANGE = """() => {
  const captioned = (content, words) => tag("figure", { style: "flex: none" }, content, tag("figcaption", {}, words));
  const photos = ["#stages > :last-child svg", "#candidates svg"].map((path) => document.querySelector(path));
  const chart = document.querySelector("#ious svg");
  photos[0].querySelector("use").removeAttribute("class");
  photos[1].querySelector("use").style.filter = "brightness(.8)";
  for (const view of [...photos, chart]) view.style = "width: auto; height: 352px; max-height: none";
  chart.style.width = "444px";
  document.body.prepend(tag("div", { id: "picture", style: `position: fixed; inset: 0; z-index: 2; display: flex;
      gap: 14px; padding: 12px; background: #fff` },
    captioned(photos[0], tag("b", {}, `${countOf(data.counted, "apple")} counted, trained on centre points`)),
    captioned(photos[1], tag("b", {}, "Green anchors learn from this apple")),
    captioned(chart, tag("b", {}, "Why those: ATSS's candidates and their IoUs"))));
}"""

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(offline=True, viewport={"width": 1200, "height": 400})
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    page.evaluate(ARRANGE)
    page.screenshot(path=sys.argv[2], quality=92)
