#include "plan/known_issues.hpp"

namespace assay {

std::vector<KnownIssue> parse_known_issues(const TomlValue& list, const std::vector<std::string>& checks) {
  std::vector<KnownIssue> issues;
  for (const TomlValue& entry : list.items()) {
    entry.allow({"check", "case", "item", "link", "note"});
    const KnownIssue& issue = issues.emplace_back(
        KnownIssue{lower(trim((entry["item"] ? entry["check"] : entry.required("check")).text())),
                   lower(trim(entry["case"].text())), std::string(trim(entry.required("link").text())),
                   entry["item"].text()});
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
