"""Every check passes a healthy real engine, and fails the same engine made faulty."""

import shlex
import subprocess

import pytest
from conftest import Assay
from fixtures import arms, models
from fixtures.engines import serving
from fixtures.faults.sampling import IgnoresOptions
from fixtures.reference import small_models

full = pytest.mark.full

# The last build without the two faults that assay finds in today's llama-server.
SOUND_BUILD = "7327"


def tampered(fault, flags=""):
    return lambda: arms.tampered(fault, arms.tiny(flags))


def template(name):
    return f"--jinja --chat-template-file {shlex.quote(str(models.TEMPLATES / name))}"


def embedder():
    return arms.ollama(models.ollama_embedder())


def random_on_mlx():
    return arms.mlx(small_models.folder("llama"))


def statuses(run, check):
    return {row["status"] for row in run.rows(check)}


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    """The whole of `assay check`, on a model too weak to write a sentence."""
    folder = tmp_path_factory.mktemp("healthy")
    shared = "The keeper of the lighthouse wrote the same report every evening for years. " * 3
    (folder / "prompts.txt").write_text(f"{shared}On Monday\n{shared}On Tuesday\n")
    return Assay(folder)("check", arms.tiny("--temp 0 -np 4 -kvu"), "--prompts", "prompts.txt")


# tests/unit/checks_test.cpp has these faults on a fake engine, for every commit.
FAULTS = [
    ("tokens.text", tampered("TildeAsSpace"), "changed"),
    ("tokens.bos", lambda: arms.tiny("--override-kv tokenizer.ggml.add_bos_token=bool:true"), "wrong_bos"),
    ("tokens.special", tampered("SpecialTokensAsText"), "split"),
    ("tokens.prompt", tampered("StripsPrompts"), "trimmed"),
    ("tokens.prompt", tampered("DecomposesChats"), "changed"),
    ("api.routes", tampered("OtherPromptOnOneRoute"), "other_text"),
    ("api.routes", tampered("WrongWithoutLogprobs"), "other_text"),
    ("api.stop", tampered("OnlyTheFirstStop"), "stop_ignored"),
    ("cache.edit", tampered("StaleReply"), "disagrees"),
    ("batch.agreement", tampered("OneAtATime"), "one_at_a_time"),
    ("tokens.prompt", tampered("OnlyTheFirstTextPart"), "dropped"),
    ("api.logprobs", tampered("ShortTopLists"), "short_list"),
    ("options.seed", tampered("SeedZeroIsRandom"), "not_repeated"),
    ("options.isolation", tampered("BiasOutlivesItsRequest"), "other_text"),
    ("cache.edit", tampered("ShortenedPromptFails"), "error"),
    ("batch.agreement", tampered("MisreadBesideLongPrompt"), "disagrees"),
    ("boundary.sweep", tampered("LogprobsDriftLate"), "disagrees"),
    ("api.format", tampered("UnaskedUsageChunk"), "malformed"),
    ("api.status", tampered("BadRequestsAs500"), "wrong_status"),
    ("api.usage", tampered("OneTokenTooMany"), "wrong_limit"),
    ("api.timings", tampered("InflatedTimings"), "timings_disagree"),
    ("api.logprobs", tampered("EmptyTopLists"), "unusable"),
    ("api.stream", tampered("StreamLosesSpaces"), "other_text"),
    ("api.stop", tampered("IgnoresStop"), "stop_ignored"),
    ("options.effect", tampered("IgnoresOptions"), "ignored"),
    ("options.neutral", tampered("ZeroBiasBans"), "changed"),
    ("options.seed", tampered("IgnoresSeed"), "not_repeated"),
    ("options.launch", tampered("OwnTemperature", "--temp 0"), "not_honoured"),
    ("structured.schema", tampered("IgnoresSchema"), "schema_broken"),
    ("structured.grammar", tampered("IgnoresGrammar"), "grammar_broken"),
    ("cache.replay", tampered("BrokenCacheHit"), "disagrees"),
    *[
        (f"cache.{scenario}", tampered("BrokenCacheHit"), "disagrees")
        for scenario in ("extension", "continuation", "edit", "return", "turn")
    ],
    ("batch.agreement", tampered("BrokenBatch"), "disagrees"),
    ("batch.agreement", tampered("CrossedMarkers"), "marker_crossed"),
    ("boundary.length", tampered("WrongAt64"), "disagrees"),
    ("boundary.sweep", tampered("WrongAt37"), "disagrees"),
    ("boundary.sweep", tampered("WrongAfter200"), "disagrees"),
    ("boundary.sweep", tampered("StreamLoopsLate"), "other_text"),
    ("boundary.sweep", tampered("CutAt128"), "cut_short"),
    ("boundary.sweep", tampered("GarbledAt75"), "disagrees"),
    ("boundary.sweep", tampered("LongChatsGarbled"), "misspelt"),
    ("boundary.sweep", tampered("StallsLateInAReply"), "slows"),
    ("boundary.context", tampered("CrashNearTheContext"), "crashed"),
    ("boundary.overflow", lambda: arms.ollama("tiny"), "silently_cut"),
    ("cancel.disconnect", tampered("IgnoresHangUps", "-np 1"), "slot_held"),
    ("soak.memory", tampered("Leak"), "leak"),
    ("tokens.ids", tampered("TokenizedInBlocks"), "other_ids"),
    ("api.logprobs", tampered("StreamedLogprobsWrong"), "disagrees"),
    ("api.stop", tampered("StopsMatchByTheirStart"), "text_lost"),
    ("api.stop", tampered("StopStringIgnored"), "stop_ignored"),
    ("options.effect", tampered("FrequencyPenaltyNegated"), "reversed"),
    ("tokens.text", tampered("DetokenizerTidiesSpaces"), "changed"),
    ("api.format", tampered("FreshIdForEachChunk"), "malformed"),
    ("cache.edit", tampered("CacheKeepsDivergingToken"), "disagrees"),
    ("batch.agreement", tampered("PieceSentToWrongStream"), "other_draws"),
    ("options.draws", tampered("TemperatureScaled"), "colder"),
    ("options.draws", tampered("TemperatureDoubled"), "hotter"),
    ("batch.agreement", tampered("SharedGenerator"), "other_draws"),
    ("batch.agreement", tampered("QueuedRequestsLoseSampling"), "other_text"),
    ("structured.schema", tampered("IgnoresBounds"), "schema_broken"),
    ("batch.agreement", tampered("SharedPrefixSharesTooMuch"), "disagrees"),
    ("boundary.sweep", tampered("TailTileMisread"), "disagrees"),
    ("boundary.sweep", tampered("DraftedTokensScoreZero"), "two_values"),
]


@full
@pytest.mark.parametrize(
    ("check", "faulty", "reason"), FAULTS, ids=lambda value: value if isinstance(value, str) else ""
)
def test_a_check_tells_the_faulty_engine_from_the_healthy(assay, healthy, check, faulty, reason):
    assert "pass" in statuses(healthy, check) <= {"pass", "skip"}
    run = assay("check", faulty(), "--only", check)
    assert run.code == 1
    assert reason in {row["reason"] for row in run.rows(check, status="fail")}


@full
def test_each_ignored_option_is_named(assay):
    run = assay("check", tampered("IgnoresOptions")(), "--only", "options.effect", "--depth", "quick")
    assert {row["case"].split(",")[0] for row in run.rows(status="fail")} == set(IgnoresOptions.keys)


@full
@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("TopPInverted", "top_p"),
        ("NegativeBiasIgnored", "logit_bias"),
        ("KeepsNineMessages", "many turns"),
        ("AnyResponseFormat", "response_format"),
    ],
)
def test_a_request_that_is_treated_otherwise_is_named(assay, fault, named):
    run = assay("compare", arms.tiny(), tampered(fault)(), "--only", "api.parity")
    assert run.code == 1 and all(named in row["expected"] for row in run.rows(status="fail"))


@full
@pytest.mark.parametrize(
    ("base", "new", "expected"),
    [
        (arms.tiny, arms.tiny, {"pass"}),
        (lambda: arms.tiny("-fa off"), arms.tiny, {"skip"}),
        (tampered("NegativeBiasIgnored"), arms.tiny, {"pass"}),
        # This model's chats give nothing to compare.
        (random_on_mlx, random_on_mlx, {"pass", "skip"}),
    ],
    ids=["the same", "other arithmetic", "a mended option", "mlx-lm"],
)
def test_requests_are_compared_only_where_a_difference_is_a_fault(assay, base, new, expected):
    assert statuses(assay("compare", base(), new(), "--only", "api.parity"), "api.parity") == expected


@pytest.mark.parametrize(
    ("base", "new", "expected"),
    [
        pytest.param(arms.tiny, tampered("DistantContextMasked"), "fail", marks=full),
        pytest.param(lambda: arms.tiny("-fa off"), arms.tiny, "pass", marks=full),
        pytest.param(
            arms.tiny,
            lambda: arms.tiny("--override-kv tokenizer.ggml.add_bos_token=bool:true"),
            "skip",
            marks=full,
        ),
    ],
    ids=["distant tokens lost", "other arithmetic", "other tokens"],
)
def test_a_very_long_prompt_is_compared_between_the_arms(assay, base, new, expected):
    assert statuses(assay("compare", base(), new(), "--only", "boundary.reach"), "boundary.reach") == {
        expected
    }


@full
def test_a_server_that_wears_out_fails_at_the_end(assay, healthy):
    assert statuses(healthy, "soak.drift") == {"pass"}
    run = assay("check", tampered("WearsOut")(), "--only", "soak")
    assert (run.code, run.row("soak.drift")["reason"]) == (1, "disagrees")


@full
def test_a_weak_model_fails_nothing_but_the_engine_s_real_bugs(healthy):
    assert {row["id"] for row in healthy.rows(status="fail")} == {
        "api.flush",
        "api.utf8",
        "structured.invalid",
    }
    assert not healthy.rows(status="error")


@pytest.mark.parametrize(
    ("check", "fault"), [("api.utf8", "GarblesWideCharacters"), ("structured.invalid", "IgnoresSchema")]
)
def test_the_checks_that_today_s_build_fails_pass_an_older_one(assay, check, fault):
    sound = arms.tiny(build=SOUND_BUILD)
    assert assay("check", sound, "--only", check).code == 0
    assert assay("check", arms.tampered(fault, sound), "--only", check).code == 1


def test_an_engine_that_sends_what_it_held_back_passes(assay):
    assert statuses(assay("check", arms.ollama("tiny"), "--only", "api.flush"), "api.flush") == {"pass"}


@full
def test_the_user_s_prompts_are_checked_through_the_cache(assay, healthy):
    assert healthy.row("cache.prompts")["data"]["reuse"] > 0.3
    prompts = healthy.folder.parents[1] / "prompts.txt"
    assert (
        assay("check", tampered("BrokenCacheHit")(), "--only", "cache.prompts", "--prompts", prompts).code
        == 1
    )


@full
def test_a_new_cache_that_is_wrong_is_a_regression_from_none(assay):
    run = assay(
        "compare", arms.tiny("--no-cache-prompt"), tampered("BrokenCacheHit")(), "--only", "cache.extension"
    )
    assert (run.code, run.row("cache")["change"]) == (1, "regression")


@full
def test_lost_reuse_is_a_regression_and_a_gain_is_reported(assay):
    caching, forgetful = arms.tiny(), arms.tiny("--no-cache-prompt")
    lost = assay("compare", caching, forgetful, "--only", "cache.extension")
    assert (lost.code, lost.row("cache")["reason"], lost.row("cache")["change"]) == (
        1,
        "lost_reuse",
        "regression",
    )
    assert (
        assay("compare", forgetful, caching, "--only", "cache.extension").row("cache")["reason"]
        == "more_reuse"
    )
    assert assay("check", forgetful, "--only", "cache.extension").code == 3


@full
def test_rounding_that_picks_other_experts_is_no_fault_of_the_cache(assay):
    model = small_models.quantized("gpt-oss")
    base, new = (arms.llama(f"-c 512 -t 1 {flags}", model) for flags in ("-ub 32", ""))
    run = assay("compare", base, new, "--only", "cache.walks", "--seed", "13")
    assert run.code == 0
    assert len(run.rows("cache.walks", status="pass")) >= 12


@full
def test_a_sliding_window_is_read_from_the_model_and_crossed(assay):
    run = assay(
        "check",
        arms.mlx(models.tiny_with_window(40)),
        "--only",
        "cache.replay,boundary.length",
        "--depth",
        "quick",
    )
    assert run.code == 0
    assert run.row("cache.replay", case="past the window")["status"] == "pass"
    assert run.rows("boundary.length", case="40 tokens"), "the window is among the sizes that are tried"


@full
def test_a_batch_check_without_overlap_is_a_skip(assay):
    assert statuses(assay("check", arms.ollama("tiny"), "--only", "batch"), "batch") == {"skip"}


def test_speculation(assay):
    drafting = arms.tiny(f"-md {models.gguf('tiny')} --draft-p-min 0", build="8646")
    assert assay("check", drafting, "--only", "speculation").row("speculation")["data"]["accepted_drafts"] > 0
    assert assay("check", arms.tampered("UnverifiedDrafts", drafting), "--only", "speculation").code == 1
    assert assay("check", arms.tiny(), "--only", "speculation").row("speculation")["status"] == "skip"


@full
@pytest.mark.parametrize(
    ("check", "case", "fault"),
    [
        ("embeddings.batch", "", "ReversedEmbeddings"),
        ("embeddings.distinct", "upper case", "UpperCaseUnknown"),
        ("embeddings.long", "", "CrashOnLongInput"),
        ("embeddings.parity", "", "LosesTheLastWord"),
    ],
)
def test_embeddings(assay, check, case, fault):
    assert assay("compare", embedder(), embedder(), "--only", check).row(check, case=case)["status"] == "pass"
    run = assay("compare", embedder(), arms.tampered(fault, embedder()), "--only", check)
    assert (run.code, run.row(check, case=case)["change"]) == (1, "regression")


@full
def test_tool_calls_are_parsed_in_any_key_order(assay):
    store = models.ollama_with_template("tools")
    assert statuses(assay("check", arms.ollama(store), "--only", "tools.parse"), "tools") == {"pass"}
    old = assay("check", arms.ollama(store, "0.9.6"), "--only", "tools.parse")
    assert old.row("tools", case="arguments first, native chat")["reason"] == "call_lost"


def test_a_named_tool_choice(assay):
    flags = template("tools.jinja")
    for fault, code in (("NamedChoiceHonoured", 0), ("FirstToolAlways", 1)):
        assert (
            assay("check", arms.tampered(fault, arms.tiny(flags, SOUND_BUILD)), "--only", "tools.choice").code
            == code
        )


def test_reasoning_stays_in_its_channel(assay):
    flags = template("thinking.jinja")
    assert assay("check", arms.tiny(flags), "--only", "reasoning.channel").code == 0
    assert (
        assay("check", arms.tiny(f"{flags} --reasoning-format none"), "--only", "reasoning.channel").code == 1
    )


@full
def test_a_format_holds_with_reasoning_on(assay):
    arm = arms.llama(template("thinking.jinja"))
    assert assay("check", arm, "--only", "reasoning.format").code == 0
    assert assay("check", arms.tampered("IgnoresSchema", arm), "--only", "reasoning.format").code == 1


def test_a_failure_is_shrunk_and_its_script_reproduces_it(assay):
    faulty = arms.tampered("CrashOnLongInput", embedder())
    run = assay("check", faulty, "--only", "embeddings")
    row = run.row("embeddings.long", case="")
    assert row["data"]["shrunk_to"] < 200
    assert "pass" in statuses(run, "embeddings.distinct"), "the run goes on after the crash"
    assert row["expected"] in (run.folder / row["issue"]).read_text()
    for arm, status in ((arms.tampered("Healthy", embedder()), "HTTP 200"), (faulty, "HTTP 000")):
        with serving(shlex.split(arm)) as url:
            script = subprocess.run([run.folder / row["reproduction"], url], capture_output=True, text=True)
        assert status in script.stdout


@full
def test_an_old_failure_neither_blocks_nor_hides_a_new_one(assay):
    old = assay("compare", arms.tiny(), arms.tiny(), "--only", "structured")
    assert (old.code, {row["change"] for row in old.rows(status="fail")}) == (0, {"preexisting"})
    new = assay("compare", arms.tiny(), tampered("IgnoresSchema")(), "--only", "structured.invalid")
    assert (new.code, {row["change"] for row in new.rows(status="fail")}) == (
        1,
        {"preexisting", "regression"},
    )


@full
@pytest.mark.parametrize(("fault", "code"), [("RefusesLargePenalties", 0), ("RefusesAnyPenalty", 1)])
def test_a_penalty_is_lost_only_if_an_ordinary_value_is_refused(assay, fault, code):
    run = assay("compare", arms.tiny(), tampered(fault)(), "--only", "options.effect", "--depth", "quick")
    assert run.code == code
    assert all("presence_penalty" in row["case"] for row in run.rows(change="regression"))


@full
def test_refusing_what_the_baseline_does_is_a_regression(assay):
    run = assay("compare", arms.tiny(), tampered("RefusesSchemas")(), "--only", "structured.schema")
    assert (run.code, {row["reason"] for row in run.rows(status="fail")}) == (1, {"now_refused"})


def test_a_known_issue_is_waived_and_reported_once_fixed(assay, tmp_path):
    link = "https://example.invalid/issues/1"
    (tmp_path / "known.toml").write_text(f'[[known_issues]]\ncheck = "structured.invalid"\nlink = "{link}"\n')
    flags = ["--only", "structured.invalid", "--known-issues", "known.toml"]
    waived = assay("check", arms.tiny(), *flags)
    assert (waived.code, {row["known_issue"] for row in waived.rows(status="fail")}) == (0, {link})
    assert assay("check", arms.tiny(build=SOUND_BUILD), *flags).row("", change="fixed")["known_issue"] == link


@full
def test_a_server_given_by_url_gets_disruptive_traffic_only_by_consent(assay):
    with serving([*shlex.split(arms.tiny()), "--port", "{port}"]) as url:
        spared = assay("check", url, "--only", "boundary.overflow,cancel")
        assert (spared.code, {row["reason"] for row in spared.rows()}) == (3, {"disruptive"})
        assert assay("check", url, "--only", "boundary.overflow", "--disruptive").code == 0
