#include "features/profile/ledger.hpp"
#include "protocol/check_ids.hpp"

#include <fstream>

namespace assay::features {

void append_to_ledger(report::Result& result, const fs::path& ledger) {
  std::string lines;
  for (const Row& row : result.rows) {
    if (row.id == check_id::k_profile) {
      const Facts& facts = result.arms.at(row.arm);
      lines += Json::object({{"time", result.header.started},
                             {"host", row.host},
                             {"server", arm_text(result.header.plan.arm(row.arm))},
                             {"engine", facts.engine}})
                   .update(row.data)
                   .update(Json::object({{"model", row.model},
                                         {"model_sha256", facts.weights.sha256},
                                         {"identity", report::identity_summary(facts.identity)},
                                         {"run", fs::absolute(result.folder).string()}}))
                   .dump() +
               "\n";
    }
  }
  const bool open_line =
      read_end_of_file(ledger, 1).value_or("").find_first_not_of('\n') != std::string::npos;
  fs::create_directories(ledger.parent_path());
  if (!(std::ofstream(ledger, std::ios::app | std::ios::binary)
        << (open_line ? "\n" : "") + lines << std::flush)) {
    throw Error("{}: cannot append to it", ledger.string());
  }
  result.notes.push_back(fmt::format("Its identity is now in {}.", ledger.filename().string()));
}

} // namespace assay::features
