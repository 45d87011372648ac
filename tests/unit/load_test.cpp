#include "base/measures.hpp"
#include "base/stats/random.hpp"
#include "base/stats/speed.hpp"
#include "checks/tune/curve.hpp"
#include "engines/load/scanner.hpp"
#include "features/tune/grid.hpp"
#include "gate/rules.hpp"
#include "support.hpp"
#include "system/gpus.hpp"
#include "system/machine.hpp"
#include "system/url.hpp"

#include <cmath>
#include <set>

namespace assay {

namespace {

TEST(Scanner, CountsOutputOfEveryChannelAndNothingElse) {
  for (const char* event :
       {R"({"delta":{"content":"a"}})", R"({"delta": {"content": null, "reasoning_content": "\""}})",
        R"({"response":" "})", R"({"message":{"content":"","thinking":"a"}})",
        R"({"choices":[{"text":"a"}]})"}) {
    EXPECT_TRUE(engine::carries_output(event)) << event;
  }
  for (const char* event : {R"({"delta":{"role":"assistant","content":""}})",
                            R"({"content":"","prompt":"\"text\":\"a"})", "data: [DONE]", R"("content":")"}) {
    EXPECT_FALSE(engine::carries_output(event)) << event;
  }
}

TEST(Scanner, ReadsTheSameHoweverTheBytesAreCut) {
  const std::string body = "data: {\"text\":\"a\"}\r\n\r\ndata: {\"text\":\"b\"}\n\ndata: {\"usage\":1}";
  const std::string chunked = fmt::format("9;x=f\r\n{}\r\n{:X}\r\n{}\r\n0\r\n\r\n", body.substr(0, 9),
                                          body.size() - 9, body.substr(9));
  stats::Random random(1, "cuts");
  for (const std::string& rest :
       {"Transfer-Encoding: chunked\r\n\r\n" + chunked,
        fmt::format("content-length: {}\r\n\r\n{}", body.size(), body), "\r\n" + body}) {
    for (int trial = 0; trial < 200; ++trial) {
      const std::string response = "HTTP/1.1 200 OK\r\n" + rest;
      engine::Scanner scanner;
      int events = 0;
      for (std::size_t at = 0, size = 0; at < response.size(); at += size) {
        events += scanner.feed(std::string_view(response).substr(at, size = 1 + random.below(30)));
      }
      EXPECT_EQ(events + scanner.close(), 2);
      EXPECT_TRUE(scanner.is_complete());
      EXPECT_EQ(scanner.tail(), "data: {\"text\":\"b\"}\ndata: {\"usage\":1}\n");
    }
  }
}

TEST(Scanner, KeepsAnErrorAndRefusesWhatIsNotHttp) {
  engine::Scanner scanner;
  scanner.feed(
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nff\r\n{\"error\":\"x\"}\n{\"text\":\"a\"}\n");
  EXPECT_TRUE(contains(scanner.tail(), "error"));
  EXPECT_FALSE(scanner.close() > 0 || scanner.is_complete());
  engine::Scanner other;
  other.feed("SSH-2.0\r\n\r\n");
  EXPECT_TRUE(other.is_garbled());
}

TEST(Scanner, AReplyThatEndsInsideItsHeadIsNotComplete) {
  engine::Scanner scanner;
  EXPECT_EQ(scanner.feed("HTTP/1.1 200 OK\r\nContent-") + scanner.close(), 0);
  EXPECT_FALSE(scanner.is_complete() || scanner.is_garbled());
  EXPECT_EQ(scanner.status(), 0);
}

TEST(Url, IsSplitIntoWhatAConnectionNeeds) {
  const auto parts = [](const char* text) {
    const http::Url url = http::parse_url(text).value_or(http::Url());
    return fmt::format("{} {} {} {} {}", url.scheme, url.host, url.port, url.authority, url.path);
  };
  EXPECT_EQ(parts("HTTPS://Host"), "https Host 443 Host ");
  EXPECT_EQ(parts("http://[::1]:80/a/b"), "http ::1 80 [::1]:80 /a/b");
  EXPECT_FALSE(http::parse_url("http://host:99999"));
}

TEST(Histogram, KeepsQuantilesToOnePercent) {
  Histogram histogram;
  EXPECT_FALSE(histogram.quantile(0.5));
  for (int i = 1; i <= 1000; ++i) {
    histogram.add(Seconds(i * 1e-3));
  }
  histogram.add(Histogram(histogram));
  EXPECT_NEAR(histogram.quantile(0.5)->count(), 0.5, 0.005);
  EXPECT_NEAR(histogram.quantile(0.99)->count(), 0.99, 0.01);
}

TEST(Order, PutsEachArmInEachPlaceAndAfterEachOtherEquallyOften) {
  for (std::size_t arms = 2; arms < 8; ++arms) {
    std::map<std::pair<std::size_t, std::size_t>, int> places;
    std::map<std::pair<std::size_t, std::size_t>, int> pairs;
    for (std::size_t turn = 0; turn < 2 * arms; ++turn) {
      const std::vector<std::size_t> order = stats::williams_order(arms, turn);
      for (std::size_t i = 0; i < arms; ++i) {
        ++places[{order[i], i}];
        pairs[{order[i], order[i == 0 ? 0 : i - 1]}] += 1;
      }
    }
    for (const auto* counts : {&places, &pairs}) {
      EXPECT_EQ(counts->size(), arms * arms);
      EXPECT_TRUE(std::ranges::all_of(*counts, [](const auto& entry) { return entry.second == 2; }));
    }
  }
}

TEST(Host, KnowsNeuralAcceleratorsAndChipsYetToCome) {
  const auto apple = [](const char* cpu, const char* system) {
    return host::describe_apple({.cpu = cpu}, system);
  };
  EXPECT_EQ(apple("Apple M4 Max", "macOS 26.2")["neural_accelerators"].text(), "absent");
  EXPECT_EQ(apple("Apple M5", "macOS 26.1")["neural_accelerators"].text(), "need macOS 26.2");
  EXPECT_EQ(apple("Apple M7 Pro", "macOS 27"),
            Json::object({{"generation", "newer than M5"}, {"neural_accelerators", "usable"}}));
  EXPECT_TRUE(apple("Intel Core i9", "macOS 15.1").is_null());
}

TEST(Host, WhatSysfsLacksIsAbsent) {
  const TemporaryFolder cards;
  for (const auto& [file, text] :
       std::map<std::string, std::string>{{"card1/device/vendor", "0x1002\n"},
                                          {"card1/device/device", "0x1586\n"},
                                          {"card1/device/gpu_busy_percent", "0\n"},
                                          {"card1/device/hwmon/hwmon3/power1_input", "45000000\n"},
                                          {"card1-DP-1/device/vendor", "0x1002\n"},
                                          {"card0/device/vendor", "0x8086\n"}}) {
    write_file(cards.path() / file, text);
  }
  EXPECT_EQ(to_json(host::read_amd_gpus(cards.path())).dump(),
            R"([{"name":"AMD 0x1586","load":0.0,"watts":45.0}])");
}

std::string applied(const std::string& rules, const gate::Situation& situation) {
  std::string text;
  for (const gate::Decision& decision : gate::decide(gate::parse_rules(rules, "d.toml"), situation)) {
    text += decision.applies ? decision.name + decision.value : "";
  }
  return text;
}

TEST(Rules, FromSeveralMachinesMerge) {
  const std::string rules =
      "[[rules]]\nhardware = 'cpu Apple M2'\nset.A = 1\n"
      "[[rules]]\nhardware = 'M1 to M4'\nextrapolated = true\nmeasured_on = 'M1'\nset.A = 2\n"
      "[[rules]]\nhardware = 'M3'\nfamily = 'gemma3'\nset.A = 3\n[[rules]]\nhardware = 'M3'\nset.A = 4\n";
  EXPECT_EQ(applied(rules, {{.cpu = "Apple M2"}}), "A1");
  EXPECT_EQ(applied(rules, {{.cpu = "Apple M2 Max"}}), "A2");
  EXPECT_EQ(applied(rules, {.hardware = {.cpu = "Apple M3"}, .family = "Gemma3"}), "A3");
  EXPECT_EQ(applied(rules, {{.cpu = "Apple M3"}}), "A4");
  EXPECT_EQ(applied(rules, {{.cpu = "Apple M5"}}), "");
}

TEST(Rules, TheOperatorWinsUnderAnyName) {
  const std::string rules = "[[rules]]\nhardware = 'linux'\nset.-t = 8\nalso.-t = ['--threads', 'THREADS']\n";
  EXPECT_EQ(applied(rules, {.hardware = {"linux"}, .arguments = {"-tb", "1"}}), "-t8");
  EXPECT_EQ(applied(rules, {.hardware = {"linux"}, .arguments = {"--threads=1"}}), "");
  EXPECT_EQ(applied(rules, {.hardware = {"linux"}, .variables = {"THREADS"}}), "");
  EXPECT_EQ(gate::engine_in({"python3", "-m", "mlx_lm.server", "--model", "llama-3"}).first, "mlx-lm");
  EXPECT_EQ(gate::engine_in({"./serve", "-m", "llama-3"}).first, "serve");
}

TEST(Knobs, AreFoundUnderEveryNameThatTheHelpGives) {
  const std::string help = "-t,    --threads N      threads (default: -1)\n                        (env: "
                           "LLAMA_ARG_THREADS)\n-tb,   --threads-batch N\n";
  const ArmSpec arm = parse_arm("a", "server --threads 1 -tb 3");
  const Knob knob = features::parse_knob("-t=16, 1,4", arm, help);
  EXPECT_EQ(to_json(knob).dump(),
            R"({"name":"-t","also":["--threads","LLAMA_ARG_THREADS"],"start":"1","values":["4","16"]})");
  EXPECT_EQ(arm_text(features::with_settings(arm, {knob}, {{"-t", "4"}})), "server -tb 3 -t 4");
}

TEST(Curve, PrefersThePlateausSafeSideAndLeavesAnIdleKnobAlone) {
  Tuning tuning{
      .knobs = {{.name = "OPS", .values = {"100", "1000", "2000"}}, {.name = "IDLE", .values = {"1"}}}};
  tuning.grid = features::grid_of(tuning.knobs);
  checks::Curve curve(tuning);
  curve.null_differences = {0.005, -0.005};
  for (std::size_t i = 1; i < tuning.grid.size(); ++i) {
    curve.points[i].gains = {std::array{0.0, 0.05, 0.12, 0.125}.at(tuning.grid[i][0]) +
                             (0.004 * tuning.grid[i][1])};
  }
  EXPECT_EQ(tuning.label(tuning.grid[curve.ranking().at(0)]), "OPS=1000");
  EXPECT_EQ(curve.plateau().size(), 4);
  EXPECT_EQ(curve.contenders().size(), 4);
  EXPECT_GT(curve.effect_of(0), curve.least_effect());
  EXPECT_LT(curve.effect_of(1), curve.least_effect());
}

} // namespace

} // namespace assay
