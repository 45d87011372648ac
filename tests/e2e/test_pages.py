"""report.html in Chromium, on real runs of each kind. ASSAY_SCREENSHOTS names a folder for pictures."""

import json
import os
import shutil
from pathlib import Path

import pytest
from fixtures import arms
from fixtures.many_trials import multiplied
from playwright.sync_api import expect, sync_playwright
from test_vision import drawings_in, scene_answer

full = pytest.mark.full
BRIEF = ["--depth", "quick", "--wait-idle", "0", "--tokens", "8", "--requests", "2"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium is missing")


@pytest.fixture
def show(assay, browser, request):
    """Opens a page offline. No page may raise an error, ask for anything, or be wider than the window.

    The slow tests' runs are of every kind, so each is also published and verified.
    """
    context = browser.new_context(offline=True, viewport={"width": 1180, "height": 900})
    troubles = []

    def open_page(path):
        if path.is_dir() and request.node.get_closest_marker("full"):
            public = path.with_name(path.name + "-public")
            assert assay("publish", path, public).code == assay("verify", public).code == 0
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: troubles.append(message.text))
        page.on(
            "request", lambda asked: asked.url.startswith(("file:", "data:")) or troubles.append(asked.url)
        )
        page.goto((path / "report.html" if path.is_dir() else path).as_uri())
        if folder := os.environ.get("ASSAY_SCREENSHOTS"):
            page.screenshot(
                path=Path(folder, f"{request.node.name[5:45]}-{len(context.pages)}.png"), full_page=True
            )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not page.locator("svg [x*=NaN], svg [cx*=NaN], svg [points*=NaN], svg [y*=NaN]").count()
        return page

    yield open_page
    context.close()
    assert not troubles


def sections(page):
    return page.locator("h2").all_inner_texts()


def test_a_comparison_leads_with_its_verdict_and_shows_each_divergence(show, damaged_run):
    page = show(damaged_run.folder)
    expect(page.locator("h1")).to_contain_text("FAIL answers differ beyond noise")
    expect(page.locator("header li").first).to_contain_text("Do not ship")
    assert sections(page) == ["Findings", "Outputs", "Speed", "Memory", "Details"]
    expect(page.locator("#speed svg")).to_contain_text("null arm")
    page.evaluate("document.querySelectorAll('#outputs details').forEach(own => own.open = true)")
    page.wait_for_function("() => document.querySelectorAll('#outputs details details').length > 2")
    page.evaluate("document.querySelectorAll('#outputs details').forEach(own => own.open = true)")
    divergences = damaged_run.row("parity.answers")["data"]["divergences"]
    expect(page.locator(".token.flipped")).to_have_count(2 * len(divergences))
    expect(page.locator("#outputs tbody tr")).to_have_count(len(divergences))
    assert len({token.get_attribute("style") for token in page.locator(".token").all()[:16]}) > 3


def test_the_keyboard_reaches_everything_and_both_themes_work(show, damaged_run):
    page = show(damaged_run.folder)

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    for _ in range(len(sections(page)) + 1):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert background() == light
    for _ in range(40):
        if not page.evaluate("document.activeElement.matches('.token')"):
            page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#outputs [aria-live] td").first).to_have_text("2")


def test_a_model_s_markup_stays_text(show, hostile_run, hostile_campaign):
    for run, place in ((hostile_run, ".token.flipped"), (hostile_campaign, ".trial")):
        page = show(run.folder)
        expect(page.locator(place).filter(has_text="</script><img src=x").first).to_be_visible()
        assert page.title() != "owned" and not page.locator("img, main a").count()
        assert "\x1b" not in page.inner_text("body") and "\u202e" not in page.inner_text("body")


def test_a_campaign_s_grid_leads_to_each_transcript(show, hostile_campaign):
    page = show(hostile_campaign.folder)
    expect(page.locator("#trials button")).to_have_count(12)
    page.locator("#trials button").first.focus()
    for key in ("ArrowDown", "ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".trial h3")).to_contain_text("r2-one-")
    expect(page.locator(".trial")).to_contain_text("A private remark")


def test_sweeps_trends_and_merges_are_drawn(assay, show, tmp_path):
    runs = [
        assay("bench", arms.stand_in(f"--rate {rate}"), "--concurrency", "1,2", "--rounds", "2", *BRIEF)
        for rate in (400, 800)
    ]
    page = show(runs[0].folder)
    expect(page.locator("#curves figure").filter(has_text="Decode").locator("circle")).to_have_count(4)
    (tmp_path / "trend.html").write_text(assay.text("report", *(run.folder for run in runs), "--html").stdout)
    assert sections(show(tmp_path / "trend.html"))[0] == "Overview"


@full
def test_five_thousand_trials_cost_only_their_buttons(assay, show, hostile_campaign, tmp_path):
    many = multiplied(hostile_campaign.folder, tmp_path / "many")
    (tmp_path / "many.html").write_text(assay.text("report", many, "--html").stdout)
    page = show(tmp_path / "many.html")
    assert page.locator("#trials button").count() == 5000 > page.locator("main :not(button)").count()
    page.locator("#trials button").last.click()
    expect(page.locator(".trial h3")).to_contain_text("task-249")


@full
def test_real_benchmarks_tunings_plans_and_preflights(assay, show, tmp_path):
    bench = assay("bench", arms.tiny(), arms.tiny("-t 1"), "--prompt-tokens", "32,128,512", *BRIEF)
    assert {"Speed", "Curves", "Memory"} <= set(sections(show(bench.folder)))
    tune = assay(
        "tune",
        arms.tiny("-ub 4"),
        "--knob",
        "-ub=4,16,64,256",
        "--defaults",
        "defaults.toml",
        "--prompt-tokens",
        "96",
        *BRIEF,
    )
    expect(show(tune.folder).locator("#curves")).to_contain_text("-ub")
    for verb in (["profile", "measure"], ["preflight"]):
        expect(
            show(assay(*verb, arms.tiny(), "--profiles", "profiles.toml").folder).locator("h1")
        ).to_contain_text("PASS")
    (tmp_path / "plan.toml").write_text(
        f"[hosts.a]\n[hosts.b]\n[arms.main]\ncommand = {json.dumps(arms.tiny())}\n"
        '[[items]]\nname = "Replay"\narm = "main"\nchecks = ["cache.replay"]\n'
    )
    hosts = [assay("run", "plan.toml", "--host", host).folder for host in "ab"]
    expect(show(hosts[0]).locator("#findings")).to_contain_text("that pass")
    expect(show(assay("merge", *hosts).folder).locator("#overview")).to_contain_text("Outputs between hosts")


@full
def test_ladders_and_a_model_s_boxes_are_drawn(assay, show, tmp_path):
    ladder = assay(
        "compare", arms.seeing(), arms.seeing(longest_edge=512), "--only", "tokens.image", "--depth", "quick"
    )
    expect(show(ladder.folder).locator("#ladders circle")).to_have_count(6)

    def answering(lines):
        (tmp_path / "answers").write_text("\n".join([*lines, *["{}"] * 8]))
        arm = arms.tampered("ScriptedAnswers", arms.seeing())
        return assay(
            "profile",
            "measure",
            arm,
            "--profiles",
            "p.toml",
            "--only",
            "vision.score",
            ANSWERS=str(tmp_path / "answers"),
        )

    scenes = drawings_in(answering([]))[:2]
    page = show(answering([scene_answer(marks, 60) for marks in scenes]).folder)
    truth, answer = (
        float(page.locator(f"rect.{kind}").first.get_attribute("x")) for kind in ("truth", "answer")
    )
    assert answer - truth == pytest.approx(60)
