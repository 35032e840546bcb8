"""The explorer's main jobs in Firefox. Playwright cannot drive Debian's, so Marionette does."""

import os
import shutil
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from symperceptron import Model, equilibrium, thresholds

if sys.platform != "linux":
    pytest.skip("Marionette is installed on Linux alone", allow_module_level=True)

from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

PATIENCE = 300  # in seconds, for a busy machine
# Marionette turns off updates and telemetry. With no name resolved, nothing else leaves either.
OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}
VIEW = "?kappa=1&temperature=0.15&potential=linear&alpha=1.55&theory=annealed"


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def value(self, name):
        return float(self.find(f"#explorer-{name}").get_attribute("aria-valuetext"))

    def click(self, selector):
        element = self.find(selector)
        script = "arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})"
        self.driver.execute_script(script, [element])
        element.click()

    def wait(self, condition):
        Wait(self.driver, timeout=PATIENCE).until(lambda _: condition())

    def wait_for_diagrams(self):
        self.wait(lambda: not self.driver.find_elements(By.CSS_SELECTOR, "[aria-busy=true]"))

    def save(self, plot, kind):
        self.click(f".explorer-{plot} [aria-label$={kind}]")
        path = self.downloads / f"explorer-{plot}.{kind.lower()}"
        # Firefox makes an empty file, and then moves the finished one there.
        self.wait(lambda: path.exists() and path.stat().st_size)
        return path


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    names = [os.environ.get("FIREFOX", "firefox-esr"), "firefox"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Firefox is not on the PATH: install it, or set FIREFOX to its path")
    folder = tmp_path_factory.mktemp("firefox")
    saving = {
        "browser.download.dir": str(folder),
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,
        "browser.download.viewableInternally.enabledTypes": "",  # or a saved SVG opens in a tab
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")  # Firefox stops if it tries one
        for bus in ("SYSTEM", "SESSION"):  # nor does it need the desktop's services
            patch.setenv(f"DBUS_{bus}_BUS_ADDRESS", "disabled:")
        driver = Marionette(
            bin=executable,
            app="fxdesktop",
            port=Marionette.check_port_available(0, host="127.0.0.1"),
            startup_timeout=PATIENCE,
            headless=True,
            prefs=OFFLINE | saving,
            workspace=str(folder),
            gecko_log=str(folder / "gecko.log"),
        )
    try:
        driver.start_session()
        driver.timeout.script = PATIENCE
        driver.set_window_rect(width=1280, height=900)
        yield Firefox(driver, folder)
    finally:
        driver.cleanup()


@pytest.mark.long
def test_the_main_jobs(address, firefox):
    """In one test, so that a run on many cores starts one Firefox."""
    jobs = [solve, step, drag, keep_the_address, go_to_a_special_point, save]
    for job in jobs:
        firefox.driver.navigate("about:blank")
        firefox.driver.navigate(address + VIEW)
        job(firefox)


def solve(firefox):
    firefox.click("input[value=rs]")
    model = Model(kappa=1, temperature=0.15, potential="linear")
    first, second = thresholds(model).first_order
    assert firefox.find("[data-threshold=first_order] dd").text == f"α = {first:.4f}, {second:.4f}"
    assert firefox.find(".equilibrium [data-column=R]").text == f"{equilibrium(model, 1.55).R:.4f}"


def step(firefox):
    for name in ("kappa", "temperature", "alpha"):
        before = firefox.value(name)
        firefox.find(f"#explorer-{name}").send_keys(Keys.ARROW_RIGHT)
        assert 1.001 < firefox.value(name) / before < 1.03


def drag(firefox):
    slider = firefox.find("#explorer-kappa")
    mouse = firefox.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(-30, 0, origin=slider).pointer_down().pointer_move(0, 0, origin=slider)
    mouse.pointer_up().perform()
    assert firefox.value("kappa") == pytest.approx(1.5, abs=0.03)


def keep_the_address(firefox):
    firefox.click(".page-toc [href='#what-is-shown']")
    firefox.driver.refresh()
    assert firefox.value("alpha") == 1.55
    firefox.click("input[value=constant]")
    firefox.wait(lambda: "constant" in firefox.driver.get_url())
    firefox.driver.go_back()
    firefox.wait(firefox.find("input[value=linear]").is_selected)


def go_to_a_special_point(firefox):
    firefox.wait_for_diagrams()
    firefox.click(".explorer-temperature .explorer-points button")
    for side, jumps in ((0.999, 1), (1.001, 0)):
        model = Model(1, temperature=side * firefox.value("temperature"), potential="linear")
        assert len(thresholds(model, theory="annealed").first_order) == jumps


def save(firefox):
    firefox.wait_for_diagrams()
    assert "critical_end" in set(pd.read_csv(firefox.save("temperature", "CSV")).kind)
    image = np.asarray(Image.open(firefox.save("temperature", "PNG")).convert("RGB"), dtype=int)
    for colour, least in (([0xA9, 0xCB, 0xE8], 0.1), ([0x00, 0x72, 0xB2], 0.0005)):
        assert (np.abs(image - colour) < 8).all(2).mean() > least
    texts = ElementTree.parse(firefox.save("free_entropy", "SVG")).iterfind(".//{*}text")
    assert {"free entropy φ", "equilibrium"} <= {text.text for text in texts}
