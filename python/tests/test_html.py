"""The HTML report, opened from its file in Chromium."""

import base64
import gzip
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

from shell import SAFE, needs, without_barrier

pytestmark = needs("chromium")

MARKUP = "</script><img src=x onerror=alert(1)>"
HOSTILE_NAME = "<img src=x onerror=alert(1)>\u202e.cu"
SOURCES = {
    "proof.cu": SAFE.replace("reverse", "sound"),
    "race.cu": without_barrier(SAFE),
    "bounds.cu": """__global__ void spill() { __shared__ int s[4]; s[threadIdx.x] = 1; }
        void f() { spill<<<1, 5>>>(); }""",
    "divergence.cu": """__global__ void early(int* a) { if (threadIdx.x < 3) __syncthreads(); a[threadIdx.x] = 0; }
        void f(int* a) { early<<<1, 8>>>(a); }""",
    "potential.cu": "__global__ void timed(int* a) { a[(int)clock()] = threadIdx.x; }",
    "condition.cu": "__global__ void strided(int* a, int n) { a[threadIdx.x * n] = threadIdx.x; }",
    "gaps.cu": """__device__ void hidden(int*);
        __device__ void secret(int*);
        __global__ void first(int* a) { hidden(a); }
        __global__ void second(int* a) { secret(a); }""",
    "guess.cu": "template <class T> __global__ void unused(T* a) { a[threadIdx.x] = 1; }",
    "template.cu": """template <int N> __global__ void share(int* a) { a[threadIdx.x / N] = threadIdx.x; }
        void f(int* a) { share<1><<<1, 4>>>(a); share<2><<<1, 4>>>(a); share<4><<<1, 4>>>(a); }""",
    "broken.map": "not a protocol",
    HOSTILE_NAME: f"__global__ void hostile(int* a) {{ a[0] = threadIdx.x; }} /* {MARKUP} \u202e */",
}
CHUNK = re.compile(r'<script type="text/plain" class="(rows|details)">([^<]*)</script>\n')


@pytest.fixture(scope="module")
def report(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The page of `SOURCES`, which are gone by the time that it is opened."""
    folder, path = tmp_path_factory.mktemp("sources"), tmp_path_factory.mktemp("page") / "report.html"
    for name, text in SOURCES.items():
        (folder / name).write_text(text, encoding="utf-8")
    program = Path(shutil.which(os.environ["FAIAL_RS"]) or "faial-rs").absolute()
    command = [str(program), "check", "--format", "html", "--timings", *SOURCES]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert done.returncode == 2, done.stderr
    path.write_bytes(done.stdout)
    shutil.rmtree(folder)
    return path


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """Fails the test on an error, a breach of the page's policy, an alert or a request."""
    page = browser.new_page()
    faults: list[str] = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda request: None if request.is_navigation_request() else faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def visit(page: Page, path: Path, fragment: str = "") -> None:
    page.goto(f"{path.as_uri()}#{fragment}")
    page.locator("main").wait_for()


def open_kernel(page: Page, title: str) -> Locator:
    page.get_by_role("link", name=title, exact=True).click()
    expect(page.locator("#kernel-title")).to_have_text(title)
    return page.get_by_role("dialog")


def titles(page: Page) -> Locator:
    return page.locator("#rows a")


def totals(page: Page) -> list[int]:
    return [int(text.split()[0].replace(",", "")) for text in page.locator(".total .number").all_inner_texts()]


def test_a_template_counts_once_with_its_worst_verdict(page: Page, report: Path) -> None:
    visit(page, report)
    expect(page.locator("#status")).to_have_text("11 kernels with 13 instances, in 11 files; 1 error")
    assert totals(page) == [5, 0, 1, 2, 1, 1, 1]
    page.get_by_role("button", name="template.cu: 1 true").click()
    expect(titles(page)).to_have_text(["share<2>", "share<4>"])
    page.get_by_role("button", name="Remove the filter worst verdict").click()
    expect(titles(page)).to_have_text(["share<2>", "share<4>", "share<1>"])
    page.go_back()
    expect(titles(page)).to_have_count(2)


def test_causes_that_differ_in_a_name_share_a_bar(page: Page, report: Path) -> None:
    visit(page, report)
    bar = page.locator("#causes .bar", has_text="call to …, which has no body")
    expect(bar.locator(".size")).to_have_text("2")
    bar.click()
    expect(titles(page)).to_have_text(["first", "second"])
    expect(open_kernel(page, "second").locator(".gap").first).to_contain_text("call to secret, which has no body")


def test_each_bar_of_time_lists_as_many_as_it_says(page: Page, report: Path) -> None:
    visit(page, report)
    sizes = [int(text) for text in page.locator("#times .size").all_inner_texts()]
    assert sum(sizes) >= 11
    for bar, size in zip(page.locator("#times .bar").all(), sizes, strict=True):
        bar.click()
        expect(titles(page)).to_have_count(size)


def test_the_table_searches_filters_and_sorts(page: Page, report: Path) -> None:
    visit(page, report)
    page.get_by_role("searchbox").press_sequentially("SHARE race")
    expect(titles(page)).to_have_text(["share<2>", "share<4>"])
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Kind of alarm").select_option("out-of-bounds")
    expect(titles(page)).to_have_text(["spill"])
    page.get_by_label("Kind of alarm").select_option("")
    for first in ["early", "unused"]:
        page.get_by_role("button", name=re.compile("^Kernel")).click()
        expect(titles(page).first).to_contain_text(first)


def test_conditional_proofs_and_errors_are_shown_as_such(page: Page, report: Path) -> None:
    visit(page, report)
    expect(page.locator("#rows tr", has_text="unused")).to_contain_text("proved for a guess")
    expect(page.locator("#rows tr", has_text="strided").locator(".verdict")).to_contain_text("safe if")
    expect(page.locator("#errors .error")).to_contain_text(["broken.map:1:"])
    expect(open_kernel(page, "strided")).to_contain_text(re.compile(r"safe ifn .*; every check is then proved"))


def test_a_race_has_its_source_witness_picture_and_fix(page: Page, report: Path) -> None:
    visit(page, report)
    kernel = open_kernel(page, "reverse")
    expect(kernel.locator("mark")).to_have_text(["tile[threadIdx.x]", "tile[63 - threadIdx.x]"])
    expect(kernel).to_contain_text("blockDim = (64, 1, 1)")
    expect(kernel.locator(".added")).to_have_text("+  __syncthreads();")
    touches = [mark.get_attribute("title") or "" for mark in kernel.locator("td .side").all()]
    assert len(touches) > 16
    for touch in touches:
        thread, verb, element = re.findall(r"thread (\d+) (\w+): tile\[(\d+)\]", touch)[0]
        assert int(element) == (int(thread) if verb == "writes" else 63 - int(thread))
    ringed = {
        (mark.get_attribute("title") or "").split(",")[0].replace(":", "") for mark in kernel.locator(".ringed").all()
    }
    deeds = re.findall(
        r"(thread \d+ (?:reads|writes)) (?:\S+ to )?(tile\[\d+\])", kernel.locator(".deeds").inner_text()
    )
    assert len(ringed) == 2
    assert ringed == {" ".join(deed) for deed in deeds}


def test_bounds_divergence_and_a_bare_witness_are_drawn(page: Page, report: Path) -> None:
    visit(page, report)
    kernel = open_kernel(page, "spill")
    expect(kernel.locator(".picture tbody th")).to_have_text([f"s[{index}]" for index in range(5)])
    expect(kernel.locator(".outside")).to_have_text("s[4]Woutside the array")
    page.keyboard.press("Escape")
    expect(open_kernel(page, "early").locator("tbody tr")).to_have_text(["waits here‖‖‖", "goes on to its end→→→→→"])
    page.keyboard.press("Escape")
    expect(open_kernel(page, "timed").locator("td .side")).to_have_count(2)
    expect(page.locator(".picture")).to_contain_text("Only the witness is drawn")


def test_users_text_stays_text(page: Page, report: Path) -> None:
    visit(page, report)
    kernel = open_kernel(page, "hostile")
    expect(kernel.locator(".source")).to_contain_text(f"/* {MARKUP} \\u202e */")
    expect(kernel.locator("header")).to_contain_text(HOSTILE_NAME.replace("\u202e", "\\u202e"))
    assert "\u202e" not in page.content()
    visit(page, report, f"group={MARKUP}&worst=constructor&sort=__proto__&kernel=-1")
    expect(page.locator("#chips")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_the_policy_stops_a_script_that_is_added(browser: Browser, report: Path, tmp_path: Path) -> None:
    changed = tmp_path / "changed.html"
    changed.write_bytes(report.read_bytes().replace(b"</body>", b"<script>document.title = 'ran'</script></body>"))
    with browser.new_page() as page:
        visit(page, changed)
        assert page.title() == "faial-rs report"


def test_the_keyboard_reaches_a_kernel_and_its_link_opens_it(page: Page, report: Path) -> None:
    visit(page, report, "q=spill")
    page.get_by_role("button", name="Skip to the table").press("Enter")
    for _ in range(12):
        page.keyboard.press("Tab")
    expect(titles(page)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#kernel-title")).to_have_text("spill")
    link = page.url
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("#q=spill$"))
    expect(titles(page)).to_be_focused()
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#kernel-title")).to_have_text("spill")


def test_the_page_fits_a_phone_and_follows_the_theme(page: Page, report: Path) -> None:
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    visit(page, report)
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 25)")
    for area in [page.locator("html"), open_kernel(page, "reverse")]:
        assert area.evaluate("area => area.scrollWidth") <= 360


def corpus(report: Path, repositories: int, files: int) -> str:
    """The page of a scan whose every file is `race.cu`, renamed. The last repository is a copy of the first."""
    text = report.read_text(encoding="utf-8")
    items = {kind: json.loads(gzip.decompress(base64.b64decode(data))) for kind, data in CHUNK.findall(text)}
    kernels = zip((row for row in items["rows"] if "file" not in row), items["details"], strict=True)
    row, details = next((row, details) for row, details in kernels if row["name"] == "reverse")

    def chunk(kind: str, content: list[Any]) -> str:
        data = base64.b64encode(gzip.compress(json.dumps(content).encode(), compresslevel=1)).decode()
        return f'<script type="text/plain" class="{kind}">{data}</script>\n'

    chunks = [
        chunk("rows", [{"source": "lost", "file": "", "sameAs": None, "error": "no fetch"}]),
        chunk("details", []),
    ]
    all_details = chunk("details", [details] * files)
    for repository in range(repositories):
        rows: list[Any] = []
        for file in range(files):
            name, same_as = f"k{repository}_{file}", "repo0" if repository == repositories - 1 else None
            rows.append({"source": f"repo{repository}", "file": f"{file}.cu", "sameAs": same_as, "error": None})
            rows.append(row | {"name": name, "title": name, "path": f"{file}.cu", "seconds": repository + file / 100})
        chunks += [chunk("rows", rows), all_details]
    return CHUNK.sub("", text).replace('<script type="module">', "".join(chunks) + '<script type="module">')


def test_fifty_thousand_kernels_keep_the_document_small(page: Page, report: Path, tmp_path: Path) -> None:
    path = tmp_path / "corpus.html"
    path.write_text(corpus(report, repositories=1000, files=50), encoding="utf-8")
    visit(page, path, "sort=-time")
    status = "50,000 kernels with 50,000 instances, in 50,000 files of 1,001 repositories; 1 error"
    expect(page.locator("#status")).to_have_text(status)
    expect(page.locator("#errors .error")).to_have_text("lostno fetch")
    expect(titles(page).first).to_have_text("k999_49")
    page.locator("#pages").get_by_label("Last page").click()
    expect(titles(page).last).to_have_text("k0_0")
    assert page.locator("body :not(script)").count() < 2000
    page.get_by_label("Leave out copies").check()
    assert totals(page)[0] == 49_950
    page.get_by_role("searchbox").fill("k777_33")
    expect(page.locator("#count")).to_have_text("1 instance of 1 kernel")
    expect(open_kernel(page, "k777_33").locator("mark")).to_have_count(2)
