#include "base/pattern.hpp"
#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "engines/table.hpp"
#include "model/stores.hpp"
#include "reference/devices.hpp"
#include "reference/reference.hpp"
#include "report/scores.hpp"
#include "runner/progress.hpp"

#include <future>

namespace assay::cli {

namespace {

using namespace reference;

constexpr std::size_t k_max_input_bytes = std::size_t{16} << 20U;
constexpr int k_default_top = 5;
constexpr int k_max_top = 100;
constexpr Seconds k_silent_for{2};

/// Parses token ids that are separated by commas, semicolons, white space or brackets.
std::vector<int> parse_ids(const std::string& text, const std::string& source, Index vocabulary) {
  std::vector<int> ids;
  for (const Pattern::Match& word : Pattern(R"([^\s,;\[\]]+)").find_all(text)) {
    const auto id = Json::parse(word.captured).value_or(Json()).count();
    if (!id || *id >= vocabulary) {
      throw UsageError("{}: line {}: {} is not a token id from 0 to {}", source,
                       1 + std::ranges::count(text.substr(0, word.begin), '\n'), in_quotes(word.captured),
                       vocabulary - 1);
    }
    ids.push_back(*id);
  }
  return ids;
}

std::vector<int> read_ids(const Arguments& arguments, Reference& model) {
  if (const auto file = arguments.get("--text")) {
    return model.tokenizer().encode(read_user_file(*file, k_max_input_bytes));
  }
  const std::string value = *arguments.get("--tokens");
  std::error_code error;
  const bool is_list = !fs::exists(value, error) && Pattern(R"(\A[\s\[]*-?\d+[\s,;]|\A\d+\z)").is_in(value);
  return parse_ids(is_list ? value : read_user_file(value, k_max_input_bytes), is_list ? "--tokens" : value,
                   model.network().output.rows);
}

/// Splits the text into pieces of `context` tokens. Each is scored without the pieces before it.
std::vector<Sequence> pieces_of(const std::vector<int>& ids, std::size_t context) {
  std::vector<Sequence> pieces;
  for (std::size_t i = 0; i + 1 < ids.size(); ++i) {
    if (i % context == 0) {
      pieces.emplace_back();
    }
    if (i % context + 1 < context) {
      pieces.back().ids.push_back(ids[i]);
      pieces.back().asked.push_back({ids[i + 1]});
    }
  }
  return pieces;
}

int count_in(const Arguments& arguments, const std::string& flag, int least, int most, int otherwise) {
  const std::vector<int> counts = counts_in(arguments, flag, least, most);
  if (arguments.has(flag) && counts.size() != 1) {
    throw UsageError("{}: it takes one number", flag);
  }
  return counts.empty() ? otherwise : counts[0];
}

std::function<std::string(int)> spelling_of(Reference& model) {
  try {
    return [&tokenizer = model.tokenizer()](int id) { return tokenizer.bytes_of(id); };
  } catch (const model::Unsupported&) {
    return {};
  }
}

int run_score(const Arguments& arguments) {
  if (arguments.has("--text") == arguments.has("--tokens")) {
    throw UsageError("give one of --text and --tokens");
  }
  Question question{.variants = {{}}, .top = count_in(arguments, "--top", 0, k_max_top, k_default_top)};
  Precision precision = Precision::f32;
  read_flag(arguments, "--precision", precision, parse_enum<Precision>);
  read_flag(arguments, "--device", question.device, parse_enum<Device>);

  const Instant start = Clock::now();
  const fs::path path = engine::require_model(*arguments.get("MODEL"));
  Reference model(path);
  const Network& network = model.network();
  report::Scores scores{.model = path.string(),
                        .architecture = network.architecture,
                        .format = model.format(),
                        .precision = std::string(name_of(precision)),
                        .ids = read_ids(arguments, model)};
  const std::string source = arguments.get("--text").value_or("--tokens");
  if (scores.ids.size() < 2) {
    throw UsageError("{}: it makes {}, and scoring needs two", source, count_of(scores.ids.size(), "token"));
  }
  if (!arguments.has("--context") && std::ssize(scores.ids) > network.context) {
    throw UsageError(
        "{}: its {} tokens are more than the model's context of {}; --context N scores them in pieces",
        source, scores.ids.size(), network.context);
  }
  question.sequences = pieces_of(
      scores.ids, count_in(arguments, "--context", 2, std::max(2, network.context), network.context));

  // Only the output needs the tokenizer, so it is read in the background while the device starts.
  auto spelling = std::async(std::launch::async, spelling_of, std::ref(model));
  const DeviceUsed used = on_device(question.device, precision, [&](Operations& operations) {
    runner::Progress progress;
    const Instant ready = Clock::now();
    scores.pieces = predict(network, operations, question, {}, [&](std::size_t done, std::size_t total) {
                      if (Clock::now() - start > k_silent_for) {
                        progress.show(0, 1, "score", {"layers", done, total});
                      }
                    }).at(0);
    scores.scoring = Clock::now() - ready;
  });
  scores.device = used.name;
  scores.passed_over = used.passed_over;
  scores.spelling = spelling.get();
  scores.took = Clock::now() - start;

  const bool as_json = arguments.has("--json");
  print(arguments, "score", as_json ? report::scores_json(scores) : Json(),
        as_json ? "" : report::scores_text(scores));
  return 0;
}

} // namespace

Verb score_verb() {
  return {"score",
          "The reference's log-probabilities for a text",
          "MODEL is a GGUF file, a folder of safetensors, an Ollama tag or a cached repository of the hub:\n"
          "  assay score model.gguf --text passage.txt\n"
          "  assay score qwen3:8b --tokens 785,6722,315 --precision f64 --json",
          {{Kind::positional, "MODEL", "MODEL", "The weights"},
           {Kind::value, "--text", "FILE", "The text to score"},
           {Kind::value, "--tokens", "IDS|FILE", "Token ids in its place"},
           {Kind::value, "--top", "K", "How many of the likeliest tokens to list (5)"},
           {Kind::value, "--context", "N", "Score pieces of this many tokens, each on its own"},
           {Kind::value, "--precision", "f32|f64", "Of the arithmetic (f32)"},
           {Kind::value, "--device", "auto|cpu|cuda", "Where to compute (auto)"}},
          run_score};
}

} // namespace assay::cli
