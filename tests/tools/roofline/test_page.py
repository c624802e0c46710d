"""The page in Chromium, with its script and without."""

import shutil
from pathlib import Path

import pytest

from profiles import block, edge, named, profile, samples
from tables import G, four_cores, report

webdriver = pytest.importorskip("selenium.webdriver")
pytest.importorskip("matplotlib")

NAME = "<img/src=x/onerror=document.title=1>$x^2$"
SOURCE = "</pre></details><script>document.title = 1</script>"
# For each loop: its milliseconds and its flops. The shortest has the most flops.
LOOPS = {0x10: (900, 2 * G), 0x20: (300, 900 * 10**6), 0x30: (100, 3 * G)}


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,1600",
                 "--disable-background-networking", "--no-proxy-server",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"):
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    profile(folder / "p/0.profile",
            [block(at, 10**8, flops // 10**8, loaded=80) for at, (_, flops) in LOOPS.items()],
            [edge(at, at, 10**8 - 1) for at in LOOPS],
            [samples(at, ms) for at, (ms, _) in LOOPS.items()],
            [[at, 10**8, 10**8, ms * 10**7, ms * 9 * 10**6, ms * 8 * 10**6]
             for at, (ms, _) in LOOPS.items()], module={"path": "/gone", "build_id": "1"})
    named(folder / "p", "/gone", NAME, 1, {at: at for at in LOOPS}, SOURCE)
    report(folder / "p", "--roofs", four_cores(folder / "roofs"), "-o", folder / "page.html")
    return Path(folder, "page.html").as_uri()


@pytest.fixture
def find(browser, address, request):
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled",
                            {"value": "without_the_script" in request.node.name})
    browser.get(address)
    return lambda selector: browser.find_elements("css selector", selector)


def point_at(browser, element):
    webdriver.ActionChains(browser, duration=0).move_to_element(element).perform()


def dot(find, row):
    return find(f"svg [data-key={row.get_attribute('data-key')}]:not(.extra) use")[0]


def test_a_dot_and_its_row_light_each_other(browser, find):
    rows = find("tr[data-key^=loop]")
    assert len(rows) == 3 and not find(".lit")
    point_at(browser, dot(find, rows[2]))
    assert find("tr.lit") == [rows[2]]
    point_at(browser, rows[0])
    assert find("tr.lit") == [rows[0]] and dot(find, rows[0]) in find("svg .lit use")


def test_a_dots_area_is_its_time(find):
    long, short = (dot(find, row).rect["width"] for row in find("tr[data-key^=loop]")[:2])
    assert (long / short)**2 == pytest.approx(900 / 300, 0.2)


def test_the_other_levels_show_on_demand(browser, find):
    def shown():
        return sum(each.value_of_css_property("visibility") == "visible"
                   for each in find("svg .extra use"))
    assert shown() == 0
    point_at(browser, find("tr[data-key^=loop]")[0])
    assert shown() == 3
    find("figure label")[0].click()
    assert shown() == 9


def test_a_column_sorts_by_value_and_back(find):
    [button] = [each for each in find("table:has([data-key^=loop]) button") if each.text == "flops"]
    orders = []
    for _ in range(3):
        button.click()
        orders.append([each.text[-2:] for each in find("tr[data-key^=loop] summary")])
    assert orders == [["48", "16", "32"], ["32", "16", "48"], ["16", "32", "48"]]


@pytest.mark.parametrize("how", ["with_the_script", "without_the_script"])
def test_a_loop_opens_and_its_names_and_source_stay_text(browser, find, how):
    row = find("tr[data-key^=loop]")[0]
    assert NAME in row.text and SOURCE not in row.text
    assert bool(find("th button")) == (how == "with_the_script")
    row.find_element("css selector", "summary").click()
    for words in SOURCE, "Mix", "Simulated traffic", "DRAM 7.20 GB", "Bound by DRAM":
        assert words in row.text
    assert browser.title == "Roofline report" and not find("img, link, [src]")
