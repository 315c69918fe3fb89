"""The dashboard, in Chromium. Set PERCEPT_SCREENSHOTS to a folder to keep pictures of it."""

import json
import os
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from daemon import KINECT, PATIENCE_S, ROOT, SAMPLES, Daemon, ok, refused
from tiny_place import place

pytestmark = pytest.mark.uninstrumented

TOKEN, READ_TOKEN = "a-long-enough-token", "one-that-only-reads"
MARKUP = "<img src=x onerror=alert(1)><b id=forged>'$(exit)"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in (
        "headless=new",
        "no-sandbox",
        "disable-gpu",
        "disable-dev-shm-usage",
        "no-proxy-server",
        "disable-background-networking",
    ):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture(scope="module")
def site(tmp_path_factory, tiny_models, sample):
    """A daemon behind a token, that has stored one of everything and answered each task."""
    flags = ["--models", f"{ROOT / 'models'},{tiny_models}", "--token", TOKEN, "--read-token", READ_TOKEN]
    with Daemon(tmp_path_factory.mktemp("site"), *flags) as daemon:
        daemon.http.headers["Authorization"] = f"Bearer {TOKEN}"
        daemon.put("/v1/cameras/bench", data=(SAMPLES / "table-camera.json").read_bytes())
        daemon.put("/v1/grippers/wide", json={"max_opening": 0.14})
        daemon.put("/v1/objects/block?unit=mm", data=(SAMPLES / "block.obj").read_bytes())
        daemon.put("/v1/maps/site?model=tiny")
        for number, label in enumerate(("dock", MARKUP)):
            ok(daemon.post_frame("/v1/maps/site/keyframes", image=place(number), label=label), 201)
        ok(daemon.post_frame("/v1/maps/site/query", image=place(1), tag=MARKUP))
        ok(daemon.post_frame("/v1/collisions", image=(SAMPLES / "door.jpg").read_bytes(), range=0.108, model="cell"))
        ok(daemon.segments(image=sample["image"], model="lmo"))
        ok(daemon.post_frame("/v1/poses", object="block", **sample))
        for route in ("grasps", "affordances", "picks"):
            ok(daemon.post_frame(f"/v1/{route}", **sample))
        yield daemon


def wait(browser, condition):
    return WebDriverWait(browser, PATIENCE_S, 0.05, [StaleElementReferenceException]).until(lambda _: condition())


def find(browser, selector):
    return wait(browser, lambda: browser.find_element(By.CSS_SELECTOR, selector))


def shows(browser, text, selector="main"):
    return wait(browser, lambda: text in browser.find_element(By.CSS_SELECTOR, selector).text)


def press(browser, *keys):
    webdriver.ActionChains(browser).send_keys(*keys).perform()


def tab_to(browser, text):
    for _ in range(80):
        press(browser, Keys.TAB)
        if browser.switch_to.active_element.accessible_name.startswith(text):
            return
    pytest.fail(f"the keyboard cannot reach {text}")


def visit(browser, daemon, page, token=TOKEN, size=(1400, 1000)):
    metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size[0] < 1000}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get(daemon.url + "/healthz")
    browser.execute_script("sessionStorage.clear()")
    browser.get(f"{daemon.url}/#{page}")
    find(browser, "dialog[open]")
    press(browser, token, Keys.ENTER)


def finish(browser, name):
    """No script failed, nothing came from elsewhere, no markup was obeyed, and nothing overflows."""
    if folder := os.environ.get("PERCEPT_SCREENSHOTS"):
        browser.save_screenshot(f"{folder}/{name}.png")
    assert [entry for entry in browser.get_log("browser") if entry["source"] not in ("network", "recommendation")] == []
    assert browser.execute_script(
        "return performance.getEntriesByType('resource').every(e => e.name.includes(location.host))"
    )
    assert not browser.find_elements(By.ID, "forged")
    assert browser.execute_script("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def pictures_shown(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].filter(i => i.naturalWidth).length", selector
    )


def test_the_files_are_public_and_nothing_else_is(site):
    page = site.get("/", headers={"Authorization": None})
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    refused(site.get("/web/schemas.json"), 404)
    refused(site.get("/v1/events", headers={"Authorization": None}), 401)


@pytest.mark.parametrize("size", [(1400, 1000), (768, 1024)], ids=["desk", "tablet"])
def test_live_results_of_every_task(browser, site, sample, size):
    visit(browser, site, "live", "a-wrong-token", size)
    shows(browser, "refused", "dialog")
    press(browser, READ_TOKEN, Keys.ENTER)
    wait(browser, lambda: pictures_shown(browser, "article > img") == 7)
    wait(browser, lambda: pictures_shown(browser, "[data-task=place] figure img") > 0)
    shows(browser, f"{MARKUP} in site", "[data-task=place]")
    shows(browser, "clear: room to pass", "[data-task=collision]")
    ok(site.grasps(**sample, tag=f"arm {size[0]}"))
    shows(browser, f"arm {size[0]}", "[data-task=grasp]")
    finish(browser, f"live-{size[0]}")
    tab_to(browser, "Pause")
    press(browser, Keys.SPACE)
    assert find(browser, "[aria-pressed]").get_attribute("aria-pressed") == "true"


def test_the_form_sends_a_frame_and_its_curl_gives_the_same(browser, site, tmp_path):
    visit(browser, site, "try")
    names = {"image": "it's a; table.jpg", "depth": "table-depth.png"}
    for (name, copy), source in zip(names.items(), ("table.jpg", "table-depth.png"), strict=True):
        find(browser, f"input[name={name}]").send_keys(str(shutil.copy(SAMPLES / source, tmp_path / copy)))
    find(browser, "input[name=count]").send_keys("2", Keys.ENTER)
    shows(browser, "intrinsics", "#answer")
    find(browser, "form details summary").click()
    for name, text in {"intrinsics": KINECT, "depth_scale": "0.001", "tag": "@" + MARKUP}.items():
        find(browser, f"input[name={name}]").send_keys(text)
    find(browser, "form details summary").click()
    tab_to(browser, "Send")
    press(browser, Keys.ENTER)
    shows(browser, "2 grasps", "#answer")
    command = find(browser, "#curl").text
    again = json.loads(
        subprocess.check_output(["bash", "-c", command], cwd=tmp_path, env=os.environ | {"PERCEPT_TOKEN": TOKEN})
    )
    first = ok(site.get("/v1/results?newest=true&limit=2"))["results"][0]
    assert (again["grasps"], again["tag"], TOKEN in command) == (first["grasps"], "@" + MARKUP, False)
    tab_to(browser, "Copy as curl")
    press(browser, Keys.ENTER)
    shows(browser, "Copied")
    finish(browser, "try")
    Select(find(browser, "#call")).select_by_visible_text("PUT /v1/grippers/{name}")
    find(browser, "input[name=name]").send_keys("made", Keys.ENTER)
    shows(browser, "Done", "#answer")
    assert ok(site.get("/v1/grippers/made"))["max_opening"] == 0.085


def test_stored_things_by_keyboard(browser, site):
    site.put("/v1/grippers/spare", json={"max_opening": 0.05})
    visit(browser, site, "live", size=(768, 1024))
    tab_to(browser, "Stored")
    press(browser, Keys.ENTER)
    for text in ("bench", "opens 140 mm", "block", "grasp-resnet", "2 keyframes"):
        shows(browser, text)
    tab_to(browser, "2 keyframes")
    press(browser, Keys.ENTER)
    wait(browser, lambda: pictures_shown(browser, "figure img") == 2)
    shows(browser, MARKUP)
    finish(browser, "stored")
    tab_to(browser, "Delete spare")
    browser.switch_to.active_element.send_keys(Keys.ENTER)
    browser.switch_to.alert.accept()
    wait(browser, lambda: site.get("/v1/grippers/spare").status_code == 404)


def test_charts_and_the_reference(browser, site, sample):
    visit(browser, site, "charts")
    shows(browser, "mean ms by stage")
    wait(browser, lambda: ok(site.grasps(**sample)) and "grasp" in find(browser, "section:nth-child(2)").text)
    finish(browser, "charts")
    find(browser, "a[href='#api']").click()
    shows(browser, "POST /v1/picks")
    for _ in range(3):
        browser.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")
    shows(browser, "Midway between the fingertips")
    finish(browser, "api")
