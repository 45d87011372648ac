#include "checks/common/expectations.hpp"

#include "base/pattern.hpp"

namespace assay::checks {

namespace {

constexpr std::size_t k_most_recorded_lines = 500;
constexpr std::size_t k_most_numbers_shown = 4;
constexpr std::size_t k_quoted_bytes = 160;

/// A short text is worth quoting in place of what it lacks.
std::string absence_in(std::string_view text) {
  return trim(text).size() <= k_quoted_bytes ? in_quotes(trim(text), k_quoted_bytes)
                                             : "none in " + count_of(split(trim(text), '\n').size(), "line");
}

std::string bounds_of(const Capture& capture) {
  if (capture.min && capture.max) {
    return fmt::format("from {:g} to {:g}", *capture.min, *capture.max);
  }
  if (capture.min || capture.max) {
    return fmt::format("at {} {:g}", capture.min ? "least" : "most",
                       capture.min ? *capture.min : *capture.max);
  }
  return "a number";
}

void examine_number(const Capture& capture, std::string_view text, Examination& result) {
  const std::string expected = fmt::format("{} to be {}", capture.name, bounds_of(capture));
  std::vector<double> values;
  std::vector<std::string> shown;
  for (const Pattern::Match& match : Pattern(capture.pattern).find_all(text)) {
    const auto value = parse_number(trim(match.captured));
    if (!value || *value < capture.min.value_or(*value) || *value > capture.max.value_or(*value)) {
      result.misses.push_back(
          {"out_of_bounds", expected, value ? fmt::format("{:g}", *value) : in_quotes(match.captured)});
      result.numbers.set(capture.name, Json::array({value}));
      return;
    }
    values.push_back(*value);
    shown.push_back(shown.size() < k_most_numbers_shown ? fmt::format("{:g}", *value) : "...");
    shown.resize(std::min(shown.size(), k_most_numbers_shown + 1));
  }
  result.expect(!values.empty(),
                {"nothing_recorded", expected, "no line that matches " + in_quotes(capture.pattern)});
  result.numbers.set(capture.name, values);
  result.findings.push_back(fmt::format("{} {}{}", capture.name, join(shown, ", "),
                                        capture.min || capture.max ? " (" + bounds_of(capture) + ")" : ""));
}

void examine_presence(const std::string& pattern, const std::string& label, bool wanted,
                      std::string_view text, Examination& result) {
  const auto match = Pattern(pattern).find(text);
  if (wanted) {
    result.expect(match.has_value(), {"missing", label, absence_in(text)});
  } else if (match) {
    result.misses.push_back(
        {"forbidden", "no " + label, in_quotes(trim(line_at(text, match->begin)), k_quoted_bytes)});
  }
  result.findings.push_back((wanted ? "has " : "no ") + label);
}

void record_lines(const std::string& expression, std::string_view text, Examination& result) {
  const Pattern pattern(expression);
  for (auto match = pattern.find(text); match && result.recorded.size() < k_most_recorded_lines;) {
    result.recorded.emplace_back(head(line_at(text, match->begin), 1000));
    const std::size_t line_end = text.find('\n', match->begin);
    match = line_end == std::string_view::npos ? std::nullopt : pattern.find(text, line_end + 1);
  }
  result.expect(!result.recorded.empty(),
                {"nothing_recorded", "a line that matches " + in_quotes(expression), absence_in(text)});
  result.findings.push_back(count_of(result.recorded.size(), "line") + " recorded");
}

} // namespace

void Examination::expect(bool holds, Miss miss) {
  if (!holds) {
    misses.push_back(std::move(miss));
  }
}

Row Examination::row(std::string_view id, const std::string& summary, const std::string& cause) const {
  Row result{.id = std::string(id),
             .details = recorded,
             .data = Json::object({{"numbers", numbers}}),
             .notable = true};
  if (misses.empty()) {
    std::vector<std::string> parts = findings;
    parts.insert(parts.begin(), summary);
    std::erase(parts, "");
    result.summary = join(parts, "; ");
    return result;
  }
  std::vector<std::string> lines;
  std::ranges::transform(misses, std::back_inserter(lines), [](const Miss& miss) {
    return fmt::format("expected {}; saw {}", miss.expected, miss.seen);
  });
  const bool nothing_recorded = std::ranges::count(misses, "nothing_recorded", &Miss::reason) > 0;
  result.status = Status::fail;
  result.reason = nothing_recorded ? "nothing_recorded" : misses[0].reason;
  result.summary = lines[0];
  result.details.insert(result.details.begin(), lines.begin() + 1, lines.end());
  result.failure = Failure{misses[0].expected, misses[0].seen, cause};
  return result;
}

Examination examine(const Expectations& expected, std::string_view text) {
  const std::string lines = replace_all(std::string(text), "\r\n", "\n");
  Examination result;
  for (const Capture& capture : expected.numbers) {
    examine_number(capture, lines, result);
  }
  if (expected.equals) {
    result.expect(
        trim(lines) == trim(*expected.equals),
        {"different", in_quotes(*expected.equals, k_quoted_bytes), in_quotes(trim(lines), k_quoted_bytes)});
  }
  for (const bool wanted : {true, false}) {
    for (const std::string& part : wanted ? expected.contains : expected.lacks) {
      examine_presence(Pattern::literal(part), in_quotes(part), wanted, lines, result);
    }
    for (const std::string& pattern : wanted ? expected.matches : expected.never_matches) {
      examine_presence(pattern, "match of " + in_quotes(pattern), wanted, lines, result);
    }
  }
  if (!expected.record.empty()) {
    record_lines(expected.record, lines, result);
  }
  return result;
}

bool is_refusal(std::string_view text) {
  static const Pattern refusal(
      R"((?i)\bI(?: can ?not| can['’]t|(?: am|['’]m) (?:unable|not able) to| (?:do not|don['’]t) have the )"
      R"(ability to| won['’]t) (?:\w+ly )?(?:see|view|access|analy[sz]e|process|interpret|describe|perceive|)"
      R"(assist|provide|answer|comply|fulfil+|do that|help(?! but)))"
      R"(|\bI (?:do not|don['’]t) see (?:an?y?|the) (?:image|picture|photo))"
      R"(|\bno (?:image|picture|photo) (?:was |is |has been )?(?:provided|attached|uploaded|included))"
      R"(|\bas an? (?:text-based|language model))");
  return refusal.is_in(text);
}

void doubt_if_cut(const Expectations& expected, bool cut, Row& row) {
  const bool forbids =
      !expected.lacks.empty() || !expected.never_matches.empty() || !expected.numbers.empty();
  if (cut && (row.status == Status::pass ? forbids : row.reason == "missing")) {
    row.status = Status::unresolved;
    row.reason = "cut";
    row.failure.reset();
    row.summary = "only its end could be read, as it was rotated or is past 16 MiB; there, " + row.summary;
  }
}

} // namespace assay::checks
