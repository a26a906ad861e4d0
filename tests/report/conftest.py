import html
import json
import re
import shutil
import subprocess

import pytest

# Replaces the page with what the browser made of it.
PROBE = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(node => node.textContent);
const box = node => node.getBoundingClientRect().toJSON();
onload = () => document.body.textContent = JSON.stringify({
  text: document.body.innerText,
  headings: texts("h2"), cells: texts("td"), marks: texts("mark"), drawn: texts("svg text"),
  ticks: all("svg [id^=ytick] text").map(node => [node.textContent, box(node)]),
  plots: all("svg").map(box),
  injected: all("b, img, script").length - 1,
  links: all("*").flatMap(node => [...node.attributes])
    .filter(a => /^(src|href)$/.test(a.localName) && !/^(#|data:)/.test(a.value)).length,
  overflow: document.documentElement.scrollWidth - innerWidth,
});
</script>"""


@pytest.fixture(scope="session")
def browse(tmp_path_factory):
    """Lay a page out in headless Chromium, check what every page must keep to, and describe it."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    folder = tmp_path_factory.mktemp("browser")

    def run(path):
        (copy := folder / "page.html").write_bytes(path.read_bytes() + PROBE.encode())
        options = "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"
        command = [chromium, *options, "--window-size=900,900", f"--user-data-dir={folder}"]
        dom = subprocess.run([*command, copy.as_uri()], capture_output=True, timeout=120).stdout
        page = json.loads(html.unescape(re.search("<body>(.*)</body>", dom.decode(), re.S)[1]))
        assert page["injected"] == page["links"] == 0 and page["overflow"] <= 0
        assert all(plot["width"] > 150 and plot["height"] > 50 for plot in page["plots"])
        return page

    return run
