#include "config/reading/step.hpp"

#include "config/recorded.hpp"
#include "protocol/check_ids.hpp"

namespace assay::reading {

namespace {

constexpr int k_most_tokens = 1 << 20;

/// The folder of the files that a step names. It is absent for another host's step, whose files may not exist
/// on this machine.
using Files = std::optional<fs::path>;

/// `get` returns a key's value. Variables are not expanded, because expectations often contain braces.
template <typename Get>
Expectations read_expectations(Get get) {
  Expectations expected;
  if (const TomlValue equals = get("equals")) {
    expected.equals = equals.text();
  }
  for (const auto& [key, target] : {std::pair("contains", &expected.contains), {"lacks", &expected.lacks}}) {
    for (const TomlValue& text : get(key).items()) {
      if (target->emplace_back(text.text()).empty()) {
        text.refuse("any text holds the empty one");
      }
    }
  }
  std::ranges::transform(get("matches").items(), std::back_inserter(expected.matches), pattern_in);
  std::ranges::transform(get("never_matches").items(), std::back_inserter(expected.never_matches),
                         pattern_in);
  expected.record = pattern_in(get("record"));
  for (const auto& [name, number] : get("numbers").entries()) {
    if (number.json().is_string()) {
      expected.numbers.push_back({name, pattern_in(number)});
      continue;
    }
    const auto bound = [&](const char* key) {
      return number[key] ? std::optional(number[key].number()) : std::nullopt;
    };
    expected.numbers.push_back(
        {name, pattern_in(number.allow(keys_of("number")).required("pattern")), bound("min"), bound("max")});
    if (bound("max") && bound("min") > bound("max")) {
      number.refuse("its min is above its max");
    }
  }
  return expected;
}

Expectations read_own_expectations(Fields& step) {
  return read_expectations([&](const char* key) { return step.raw(key); });
}

CommandStep read_command(Fields& step, bool diagnostic) {
  const TomlValue run = step.raw("run");
  const std::vector<std::string> words = words_in(run, step.variables());
  CommandStep command{.command = run.placed([&] { return command_of(words); }),
                      .fails = step["fails"].flag(),
                      .output = read_own_expectations(step)};
  apply_environment(step.raw("env"), step.raw("unset"), step.variables(), command.command);
  command.command.directory = step["directory"].text();
  if (const TomlValue timeout = step["timeout"]) {
    command.timeout = timeout.parsed(parse_duration);
  }
  if (const TomlValue exit = step["exit"]) {
    command.exit = count_in(exit, command.fails ? 1 : 0, 255);
  } else if (!command.fails && !diagnostic) {
    command.exit = 0;
  }
  return command;
}

std::vector<Prompt> read_prompts_of(Fields& step, const std::string& key, std::optional<bool> chat,
                                    const Files& files) {
  std::vector<Prompt> prompts;
  for (const TomlValue& entry : step.raw(key).items()) {
    prompts.push_back(entry.placed([&] { return parse_prompt(entry.json()); }));
  }
  const TomlValue file = step["prompts_file"];
  if (file &&
      (key == "ask" || !files || step.has("requests") || !holds_more_than_prompts(*files / file.text()))) {
    const std::vector<Prompt> more =
        files ? file.parsed([&](const std::string& name) { return read_prompts(*files / name); })
              : std::vector<Prompt>(1);
    prompts.insert(prompts.end(), more.begin(), more.end());
  }
  std::vector<image::Picture> images;
  for (const TomlValue& picture : step["images"].items()) {
    images.push_back(picture.parsed([&](const std::string& name) {
      return files ? image::picture_in((*files / name).string()) : image::Picture();
    }));
  }
  if (!images.empty() && (prompts.empty() || chat == false)) {
    step["images"].refuse("images go with chat prompts of your own");
  }
  for (Prompt& prompt : prompts) {
    prompt = !prompt.is_chat() && chat.value_or(key == "ask" || !images.empty()) ? chat_prompt(prompt.prompt)
                                                                                 : prompt;
    prompt.images = images;
  }
  return prompts;
}

Asking read_asking(Fields& step) {
  Asking asking;
  for (const TomlValue& length : step["prompt_lengths"].items()) {
    asking.prompt_lengths.push_back(count_in(length, 2, k_most_tokens));
  }
  const auto count = [&](const char* key, int least, int most) {
    return step[key] ? std::optional(count_in(step[key], least, most)) : std::nullopt;
  };
  asking.chat = step["chat"] ? std::optional(step["chat"].flag()) : std::nullopt;
  asking.max_tokens = count("max_tokens", 1, k_most_tokens);
  asking.top_logprobs = count("top_logprobs", 0, 100);
  asking.concurrency = count("concurrency", 1, 1024).value_or(1);
  asking.repeat = count("repeat", 1, 1000).value_or(1);
  return asking;
}

RequestStep read_request(Fields& step, const Files& files, std::size_t prompts) {
  RequestStep request{.reply = read_own_expectations(step),
                      .no_refusal = step["no_refusal"].flag(),
                      .options = step.raw("options").json()};
  step.raw("options").entries();
  const TomlValue counts = step["prompt_tokens"];
  std::ranges::transform(counts.items(), std::back_inserter(request.prompt_tokens), &TomlValue::count);
  if (counts && request.prompt_tokens.size() != prompts && (files || !step.has("prompts_file"))) {
    counts.refuse(fmt::format("give one count for each prompt; there are {}", prompts));
  }
  if (prompts == 0) {
    step.raw("ask").refuse("it holds no prompt");
  }
  return request;
}

std::vector<std::string> selectors_in(const TomlValue& list) {
  return split_selectors(list.texts());
}

Recorded read_recorded_speeds(Fields& step, const Files& files) {
  const TomlValue table = step["recorded"];
  RecordedColumns columns;
  if (!table.json().is_string()) {
    table.allow(keys_of("recorded"));
    for (const auto& [key, target] :
         {std::pair("key", &columns.key), {"decode", &columns.decode}, {"prefill", &columns.prefill}}) {
      *target = table[key] ? table[key].text() : *target;
    }
  }
  const bool names_row = !table.json().is_string() && table["row"];
  const std::string row =
      (names_row ? table["row"] : expanded(table.holding("{model}"), step.variables())).text();
  return (table.json().is_string() ? table : table.required("file")).parsed([&](const std::string& file) {
    return files ? read_recorded(*files / file, columns, row) : Recorded();
  });
}

void read_checks(Fields& step, const Files& files, Item& item) {
  item.checks = selectors_in(step["checks"]);
  item.only = selectors_in(step["only"]);
  item.skip = selectors_in(step["skip"]);
  item.require = selectors_in(step["require"]);
  if (const TomlValue rule = step["parity"]) {
    item.parity = rule.parsed(parse_enum<ParityRule>);
  }
  if (const TomlValue margin = step["margin"]) {
    item.margin = margin.parsed(parse_margin);
  }
  if (const TomlValue margin = step["memory_margin"]) {
    item.memory_margin = margin.parsed(parse_margin);
  }
  if (const TomlValue rounds = step["rounds"]) {
    item.rounds = count_in(rounds, 1, 1000);
  }
  if (step["until_budget"].flag()) {
    item.fuzzing = {.until_budget = true};
  }
  if (step.has("recorded")) {
    item.recorded = read_recorded_speeds(step, files);
  }
  if (const TomlValue file = step["profiles"]) {
    item.preflight = Preflight{.platform = lower(step["platform"].text()), .host_platform = own_platform()};
    // This is not wrapped in `placed`, because its errors already name their own file and line.
    item.preflight->file = files ? read_profiles(*files / file.text()) : ProfileFile();
    item.only = item.only.empty() && item.checks.empty() ? preflight_checks() : item.only;
    item.require.emplace_back(check_id::k_profile);
  }
  const TomlValue log = step.has("requests") ? step["requests"] : step["prompts_file"];
  if (log && files && (step.has("requests") || holds_more_than_prompts(*files / log.text()))) {
    item.traffic = log.parsed([&](const std::string& name) { return read_traffic(*files / name); });
  }
  item.prompts = read_prompts_of(step, "prompts", item.asking.chat, files);
  if (const TomlValue times = step["keep_times"]; times.flag() && item.traffic) {
    times.placed([&] { keep_times(*item.traffic); });
  }
}

Bench read_bench(const TomlValue& table) {
  table.allow(keys_of("bench"));
  const auto counts = [&](const char* key) {
    std::vector<int> values;
    std::ranges::transform(table[key].items(), std::back_inserter(values), &TomlValue::count);
    return values;
  };
  const auto count = [&](const char* key) {
    return table[key] ? std::optional(table[key].count()) : std::nullopt;
  };
  Bench bench{.prompts = counts("prompt_tokens"),
              .depths = counts("context_depth"),
              .concurrencies = counts("concurrency"),
              .tokens = count("tokens"),
              .requests = count("requests"),
              .is_control = table["control"].flag()};
  std::ranges::transform(table["rate"].items(), std::back_inserter(bench.rates), &TomlValue::number);
  table.placed([&] { validate_load(bench); });
  return bench;
}

/// Returns "run", "ask" or "checks". The step's own keys take precedence over inherited ones.
std::string kind_of(const Fields& step) {
  for (const char* key : {"run", "ask"}) {
    if (step.is_own(key)) {
      return key;
    }
  }
  if (step.is_own("checks") || step.is_own("only")) {
    return "checks";
  }
  return step.has("run") ? "run" : (step.has("ask") ? "ask" : "checks");
}

} // namespace

Item read_step(Fields& step, const ArmTable& arms, const std::vector<std::string>& varying, Plan& plan,
               bool here) {
  const Files files = here ? Files(plan.directory) : std::nullopt;
  const std::string kind = kind_of(step);
  Item item{.diagnostic = step["diagnostic"].flag()};
  if (kind == "run") {
    item.command = read_command(step, item.diagnostic);
    step.require_all_read("a command");
    return item;
  }
  if (!step.has("arm")) {
    step.place().refuse(R"(it needs an "arm" to ask or check, or a command to "run")");
  }
  const auto arm = [&](const char* key) {
    return step.has(key) ? arms.resolve(step[key], step, varying, plan.arms) : "";
  };
  item.base = kind == "checks" ? arm("base") : "";
  item.arm = arm("arm");
  item.control = item.compares() ? arm("control") : "";
  item.reference = kind == "checks" ? arm("reference") : "";
  item.asking = read_asking(step);
  if (const TomlValue log = step.raw("log")) {
    log.allow(keys_of("expectations"));
    item.log = read_expectations([&](const char* key) { return log[key]; });
    if (log.entries().empty()) {
      log.refuse("it expects nothing");
    }
  }
  // A log expectation needs a fresh engine, so that an earlier step's log lines cannot satisfy it.
  item.fresh = step["fresh"].flag() || item.log;
  if (kind == "ask") {
    item.prompts = read_prompts_of(step, "ask", item.asking.chat, files);
    item.request = read_request(step, files, item.prompts.size() + item.asking.prompt_lengths.size());
  } else {
    read_checks(step, files, item);
  }
  if (const TomlValue table = kind == "checks" ? step["bench"] : TomlValue()) {
    item.bench = read_bench(table);
    for (const TomlValue& other : table["others"].items()) {
      if (!item.compares()) {
        other.refuse("further arms need a base");
      }
      item.bench->others.push_back(arms.resolve(other, step, varying, plan.arms));
    }
    item.only = item.only.empty() && item.checks.empty() ? std::vector<std::string>{"speed"} : item.only;
  }
  step.require_all_read(kind == "ask" ? "a request" : "checks");
  return item;
}

Item support_step(Role role, std::string label, const std::vector<std::string>& words,
                  const std::string& directory) {
  Item item{.step = std::move(label),
            .command = CommandStep{.role = role, .command = command_of(words), .exit = 0}};
  item.command->command.directory = directory;
  return item;
}

} // namespace assay::reading
