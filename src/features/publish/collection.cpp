#include "features/publish/collection.hpp"

#include "features/publish/documents.hpp"
#include "report/exports.hpp"
#include "report/lines.hpp"
#include "report/markdown_text.hpp"

namespace assay::publication {

void write_collection(const fs::path& root, const std::vector<std::string>& members, const Sink& sink) {
  std::string index = fmt::format("# {}\n\n| Publication | Begun | Verdict | Result |\n|---|---|---|---|\n",
                                  count_of(members.size(), "publication"));
  report::Table all{{"publication"}};
  for (const std::string& member : members) {
    const auto json_in = [&](const char* file) {
      return Json::parse(read_file_or_empty(root / member / file)).value_or(Json());
    };
    const Json card = json_in("scorecard.json");
    index += fmt::format(
        "| [{}]({}/{}) | {} | {} | {} |\n", report::markdown_text(member), member, k_index,
        report::markdown_text(card["started"].text()),
        report::verdict_word(
            enum_named<report::Verdict>(card["verdict"].text()).value_or(report::Verdict::unresolved)),
        report::markdown_text(card["summary"].text()));
    const report::Table own = report::sheet_of(json_in(k_result));
    std::vector<std::size_t> places;
    for (const std::string& column : own[0]) {
      places.push_back(std::ranges::find(all[0], column) - all[0].begin());
      all[0].resize(std::max(all[0].size(), places.back() + 1), column);
    }
    for (auto row = own.begin() + 1; row != own.end(); ++row) {
      all.emplace_back(all[0].size())[0] = member;
      for (std::size_t i = 0; i < places.size(); ++i) {
        all.back()[places[i]] = (*row)[i];
      }
    }
  }
  std::ranges::for_each(all, [&](auto& row) { row.resize(all[0].size()); });
  sink(k_index,
       index + "\n[results.csv](results.csv) has the rows of them all. `assay verify .` checks each.\n", "");
  sink("results.csv", report::to_csv(all), "");
}

} // namespace assay::publication
