#include "engines/command_line/output.hpp"

#include "base/pattern.hpp"
#include "base/stats/summary.hpp"
#include "base/text.hpp"
#include "engines/common/flags.hpp"

namespace assay::engine {

namespace {

/// These patterns capture the text of each known generator. All that any other prints counts as its text.
const std::vector<std::string> k_framings{
    R"((?s)^Generating\.\.\.\n(.*?)(?:\n\n?\[Generated \d+ tokens|\n\n?\[Profile Results\]))", // mlxcel
    R"((?s)^={10}\n(.*)\n={10}\n)",                                                            // mlx-lm
};

/// These patterns capture each metric in tokens a second, as mlxcel, mlx-lm and llama-bench print it.
const std::map<std::string, std::string> k_rates{
    {"prefill", R"(^\s*Prefill:\s+[\d.]+ ms \(([\d.]+) tok/s\)|"prefill_tok_s":\s*([\d.]+))"
                R"(|^Prompt: \d+ tokens, ([\d.]+) tokens-per-sec|^Averages: prompt_tps=([\d.]+))"
                R"(|\|\s*pp\d+(?: @ d\d+)?\s*\|\s*([\d.]+) ±|"n_gen": ?0,[^}]*?"avg_ts": ?([\d.]+))"},
    {"decode", R"(^\s*Decode:\s+[\d.]+ ms \(([\d.]+) tok/s\)|"decode_tok_s":\s*([\d.]+))"
               R"(|^Generation: \d+ tokens, ([\d.]+) tokens-per-sec|^Averages: .*generation_tps=([\d.]+))"
               R"(|\|\s*tg\d+(?: @ d\d+)?\s*\|\s*([\d.]+) ±|"n_prompt": ?0,[^}]*?"avg_ts": ?([\d.]+))"},
};

std::optional<std::string> generated_text(const ArmSpec& arm, const std::string& output) {
  for (const std::string& framing : arm.output.empty() ? k_framings : std::vector{arm.output}) {
    if (const auto match = Pattern(framing).find(output)) {
      return match->captured;
    }
  }
  return arm.output.empty() ? std::optional(output) : std::nullopt;
}

void read_generation(const ArmSpec& arm, const Request& request, const std::string& output, Reply& reply) {
  const auto whole = generated_text(arm, output);
  if (!whole) {
    reply = {.outcome = Outcome::broken,
             .error = "the arm's output pattern is not in " + in_quotes(output, 200)};
    return;
  }
  // An echo of the prompt would make two empty replies look like two equal ones.
  const std::string_view prompt = trim(request.input.text());
  const std::string_view text = trim(*whole);
  reply.text = text.starts_with(prompt) ? text.substr(prompt.size()) : text;
  if (contains(reply.text, "generated tokens went to the reasoning channel")) {
    reply.text.clear();
  }
  for (const Pattern::Match& word : Pattern(R"(\s*\S+)").find_all(reply.text)) {
    reply.pieces.push_back({word.captured});
  }
  reply.finish = "stop";
}

/// A figure that is printed several times, as for several tests, counts as their geometric mean.
void read_figures(const ArmSpec& arm, const std::string& output, Reply& reply) {
  std::map<std::string, std::string> patterns = arm.figures;
  patterns.insert(k_rates.begin(), k_rates.end());
  for (const auto& [name, pattern] : patterns) {
    stats::Sample values;
    for (const Pattern::Match& match : Pattern(pattern).find_all(output)) {
      if (const auto value = parse_number(trim(match.captured)); value > 0) {
        values.push_back(*value);
      }
    }
    if (!values.empty()) {
      reply.process.figures[name] = values.size() == 1 ? values[0] : stats::geometric_mean(values);
    }
  }
}

} // namespace

Reply read_program_output(const ArmSpec& arm, const Request& request, const Reply& ran) {
  Reply reply{.outcome = ran.outcome, .error = ran.error};
  if (ran.ok() && ran.process.exit_status != 0) {
    reply = {.outcome = Outcome::crashed,
             .error = "it ended with " + describe_exit(*ran.process.exit_status)};
  }
  if (reply.ok() && request.action == Action::generate) {
    read_generation(arm, request, ran.text, reply);
  }
  if (reply.ok()) {
    read_figures(arm, ran.text + "\n" + ran.process.log, reply);
  }
  if (reply.process.figures.contains("prompt_tokens")) {
    reply.usage.prompt_tokens = static_cast<int>(std::min(reply.process.figures.at("prompt_tokens"), 1e9));
  }
  reply.process.exit_status = ran.process.exit_status;
  reply.elapsed = ran.elapsed;
  return reply;
}

std::string model_named_by(const ArmSpec& arm) {
  return launch_setting(arm, {"-m", "--model"}).value_or(arm.model);
}

} // namespace assay::engine
