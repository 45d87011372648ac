#include "features/fuzz/corpus.hpp"

#include "base/hash.hpp"
#include "generate/episodes/spec.hpp"

#include <set>

namespace assay::features {

namespace {

constexpr std::size_t k_max_episode_bytes = std::size_t{1} << 20U;
constexpr std::size_t k_max_corpus_files = 10'000;

Json read_episode(const fs::path& file) {
  std::string cause;
  const auto json = Json::parse(read_user_file(file, k_max_episode_bytes), &cause);
  if (!json) {
    throw UsageError("{}: not JSON: {}", file.string(), printable(head(cause, 200)));
  }
  if (const auto problem = why_invalid((*json)["episode"])) {
    throw UsageError("{}: {}", file.string(), *problem);
  }
  return (*json)["episode"];
}

} // namespace

std::vector<Json> read_corpus(const fs::path& folder) {
  if (!fs::exists(folder)) {
    return {};
  }
  if (!fs::is_directory(folder)) {
    throw UsageError("{}: a corpus is a folder", folder.string());
  }
  std::set<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (lower(entry.path().extension().string()) == ".json" &&
        !entry.path().filename().string().starts_with('.')) {
      files.insert(entry.path());
    }
    if (files.size() > k_max_corpus_files) {
      throw UsageError("{}: it has more than the limit of {} episodes", folder.string(), k_max_corpus_files);
    }
  }
  std::vector<Json> episodes;
  std::ranges::transform(files, std::back_inserter(episodes), read_episode);
  return episodes;
}

void add_to_corpus(const report::Result& result) {
  constexpr std::size_t digits = 8;
  const Plan& plan = result.header.plan;
  for (const Row& row : result.rows) {
    const Json episode = row.data["episode"];
    if (row.status != Status::fail || episode.is_null()) {
      continue;
    }
    if (const auto& fuzzing = plan.items.at(row.step_index).fuzzing;
        fuzzing && !fuzzing->corpus.empty() && !has(fuzzing->episodes, episode)) {
      const std::string name = fmt::format("{}-{}.json", row.id, sha256(episode.dump()).substr(0, digits));
      const Json entry = Json::object({{"check", row.id}, {"case", row.case_name}, {"episode", episode}});
      write_file(fs::path(plan.directory) / fuzzing->corpus / name, entry.dump(2) + "\n");
    }
  }
}

} // namespace assay::features
