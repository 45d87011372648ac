#include "config/known_issues.hpp"

namespace assay {

std::vector<KnownIssue> parse_known_issues(const TomlValue& list, const std::vector<std::string>& checks) {
  std::vector<KnownIssue> issues;
  for (const TomlValue& entry : list.items()) {
    entry.allow({"check", "case", "item", "link", "note", "crash", "hang"});
    const auto flag = [&](const char* key) { return entry[key].flag() ? std::optional(true) : std::nullopt; };
    const KnownIssue& issue = issues.emplace_back(
        KnownIssue{lower(trim((entry["item"] ? entry["check"] : entry.required("check")).text())),
                   lower(trim(entry["case"].text())), std::string(trim(entry.required("link").text())),
                   entry["item"].text(), flag("crash"), flag("hang")});
    if (entry["check"] && !has(checks, issue.check)) {
      entry["check"].refuse("no check is called " + in_quotes(issue.check) + suggestion(issue.check, checks));
    }
    if (issue.link.empty()) {
      entry["link"].refuse("a failure is waived only with a link to where it is filed");
    }
  }
  return issues;
}

} // namespace assay
