"""The page that `ingot report` writes, in a real browser."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from support import wait_until

pytestmark = pytest.mark.xdist_group("browser")

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1440,900"""
MARKUP = "</script><!--<img src=x onerror=document.title=1>"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "Chromium and its driver are not installed: tests/run installs them"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('chromium')}")
    with webdriver.Chrome(service=Service(driver), options=options) as opened:
        yield opened


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, project):
        self.browser.get("about:blank")
        self.browser.get(f"file://{project.run('report', '--json').json['report']}")

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def nodes(self, role=""):
        return sorted(self.texts(f"#graph .node{role} text:not(.kind)"))

    def listed(self):
        return self.texts("#list a:not([hidden]) .name")

    def expect_selected(self, name):
        wait_until(lambda: self.texts("#details h2") == [name], f"{name} to be selected")

    def search(self, words):
        self.one("#search").send_keys(Keys.CONTROL, "a")
        self.one("#search").send_keys(words)

    def go_to(self, name):
        self.search(name + Keys.ENTER)
        self.expect_selected(name)


@pytest.fixture
def page(browser):
    """Fails the test if the page logs anything: a script's error, or a refused request."""
    yield Page(browser)
    assert browser.get_log("browser") == []


def write_graph(project, middle="SELECT * FROM __ref('first')"):
    project.model("first", "SELECT 1 AS n", 'description "Where it starts.", tags [nightly]')
    project.model("middle", middle, 'columns (n (type INTEGER, description "A number."))')
    project.model("last", "SELECT * FROM __ref('middle')")
    project.model("other", "SELECT * FROM __ref('first')")


def test_before_any_build_it_shows_the_graph_and_says_so(page, bare_project):
    write_graph(bare_project)
    page.open(bare_project)
    assert page.texts("#details h2") == ["Nothing has run yet"]
    assert page.nodes() == ["first", "last", "middle", "other"]
    assert not page.one("#timeline").is_displayed()


def test_the_graph_can_be_searched_and_followed_up_and_down(page, bare_project):
    write_graph(bare_project)
    page.open(bare_project)
    ActionChains(page.browser).click(page.one('[data-key="middle"]')).perform()
    page.expect_selected("middle")
    assert (page.nodes(".upstream"), page.nodes(".downstream")) == (["first"], ["last"])
    assert page.texts("#details .columns td") == ["n", "INTEGER", "A number."]
    assert 'FROM "public"."first"' in page.one("#details .sql").text

    page.one("#reach [value=lineage]").click()
    assert page.nodes() == ["first", "last", "middle"]
    page.one('#details a[href="#first"]').click()
    page.expect_selected("first")
    assert page.texts("#details .description") == ["Where it starts."]
    page.browser.back()
    page.expect_selected("middle")

    page.search("NIGHT")
    assert page.listed() == ["first"]
    page.search("no such thing")
    assert page.one("#no-match").is_displayed()


def test_the_timeline_has_a_bar_for_what_ran_and_marks_the_critical_path(page, project):
    write_graph(project, middle="SELECT 1 / (n - 1) AS n FROM __ref('first')")
    project.build("--concurrency", "2", expect=1)
    file = project.path / "target/run_results.json"
    results = json.loads(file.read_text())
    schedule = {"first": (0, 0, 100), "middle": (0, 100, 100), "other": (1, 100, 300)}
    for model in results["models"]:
        if model["name"] in schedule:
            model["worker"], model["started_us"], model["duration_us"] = schedule[model["name"]]
    file.write_text(json.dumps(results))

    page.open(project)
    assert page.texts(".lane") == ["firstmiddle", "other"]
    assert page.texts(".bar.critical") == ["first", "other"]
    assert (page.nodes(".failed"), page.nodes(".skipped")) == (["middle"], ["last"])
    page.one(".bar.failed").click()
    page.expect_selected("middle")
    assert "division by zero" in page.one("#details .problem").text


def test_markup_stays_text_and_secrets_stay_out(page, project):
    name = "<img src=x onerror=alert(1)>"
    project.env["INGOT_SECRET_VAULT_KEY"] = "hunter2hunter2"
    project.configure(f'name = "{MARKUP}"')
    project.model(
        name,
        f"""SELECT '{MARKUP}' AS "<b>", 9007199254740993 AS n, '${{secret:vault/key}}' AS key""",
        f'description "{MARKUP}", audits [expression_is_true (expression "n < 0")]',
    )
    project.build(expect=1)
    page.open(project)
    page.go_to(name)
    assert page.texts("h1") == page.texts("#details .description") == [MARKUP]
    assert page.texts(".bad-rows th") == ["<b>", "n", "key"]
    assert page.texts(".bad-rows td")[:2] == [MARKUP, "9007199254740993"]
    assert page.texts("img, b") == []
    assert "hunter2" not in (project.path / "target/report.html").read_text()


def test_it_follows_the_colour_scheme_and_can_be_switched(page, bare_project):
    def is_dark():
        return (
            int(page.one("body").value_of_css_property("background-color")[5:].split(",")[0]) < 99
        )

    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    page.open(bare_project)
    assert is_dark()
    page.one("#theme").click()
    assert not is_dark()


def test_among_two_thousand_models_a_selection_shows_its_lineage_alone(page, bare_project):
    for layer in range(10):
        for index in range(200):
            above = f"FROM __ref('m{layer - 1}_{index}')" if layer else ""
            bare_project.model(f"m{layer}_{index}", f"SELECT 1 AS n {above}")
    page.open(bare_project)
    assert len(page.nodes()) == 2000
    page.go_to("m4_17")
    assert page.nodes() == [f"m{layer}_17" for layer in range(10)]


def test_damaged_results_leave_the_graph(page, bare_project):
    write_graph(bare_project)
    bare_project.write("target/run_results.json", '{"version": 1, "models": [')
    assert "target/run_results.json" in bare_project.run("report").stderr
    page.open(bare_project)
    assert len(page.nodes()) == 4


def test_it_says_that_a_table_holds_rows_of_an_older_version(page, duckdb_project):
    header = "materialized incremental, cursor id, replay_on_change forward"
    for value, flags, expected in ((1, [], 0), (2, [], 2), (2, [], 1), (2, ["--full-refresh"], 0)):
        duckdb_project.model("m", f"SELECT range AS id, {value} AS v FROM range(3)", header)
        duckdb_project.build(*flags)
        page.open(duckdb_project)
        page.go_to("m")
        said = page.texts("#details .problem")
        assert len(said) == expected
        assert not said or "rows of an older version" in said[-1]
