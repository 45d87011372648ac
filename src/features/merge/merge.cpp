#include "features/merge/merge.hpp"

#include "config/toml.hpp"
#include "features/merge/host_outputs.hpp"
#include "features/merge/summary.hpp"
#include "report/trend.hpp"

namespace assay::features {
namespace {

/// Each host keeps its programs and models in folders of its own.
Json portable(const std::vector<ArmSpec>& arms) {
  Json all = Json::array();
  for (const ArmSpec& arm : arms) {
    std::vector<std::string> words{arm.name, arm.model};
    std::ranges::transform(arm.command, std::back_inserter(words),
                           [](const fs::path& word) { return word.filename().string(); });
    for (const auto& [name, value] : arm.env) {
      words.push_back(name + "=" + (value.starts_with('/') ? "" : value));
    }
    all.push(words);
  }
  return all;
}

/// Lists what runs of one plan must share, each under the name that an error message uses.
std::vector<Json::Member> traits_of(const RunData& run) {
  const Plan& plan = run.header.plan;
  std::vector<Json::Member> traits{{"command", run.header.command},
                                   {"seed", plan.seed},
                                   {"depth", to_json(plan.depth)},
                                   {"number of shards", plan.shard.count}};
  if (run.header.command == "run") {
    traits.emplace_back("plan", TomlValue::read(fs::path(run.folder) / "plan.toml").json());
  } else {
    traits.emplace_back("plan", run.campaign ? to_json(run.campaign->campaign) : to_json(plan.items));
    traits.emplace_back("arms", portable(plan.arms));
  }
  return traits;
}

void require_one_plan(const RunData& first, const RunData& other) {
  const auto expected = traits_of(first);
  const auto own = traits_of(other);
  const auto refuse = [&](const std::string& what) {
    throw UsageError("{}: it differs from {} in its {}; only runs of one plan are merged", other.folder,
                     first.folder, what);
  };
  if (const auto [trait, unused] = std::ranges::mismatch(expected, own); trait != expected.end()) {
    refuse(trait->first);
  }
  // The shards of a campaign are pooled, so a target must be the same in all of them.
  for (const auto& [name, facts] :
       first.campaign && !first.header.plan.shard.is_whole() ? first.arms : decltype(first.arms)()) {
    const auto found = other.arms.find(name);
    if (found != other.arms.end() &&
        (found->second.version != facts.version || found->second.weights.sha256 != facts.weights.sha256)) {
      refuse(fmt::format("version or weights of target {}", name));
    }
  }
}

/// Names the shard or host that a part covers. No two parts may have the same one.
std::string place_of(const RunData& part) {
  const Plan& plan = part.header.plan;
  if (plan.shard.is_whole()) {
    return fmt::format("host {} ({})", host_of(part), report::hardware_label(part.header.host));
  }
  return "shard " + plan.shard.text() + (plan.hosts.empty() ? "" : " of " + join(plan.hosts, " and "));
}

/// Workspaces and items' folders can be huge, and no report reads them.
void copy_evidence(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const fs::path name = entry.path().filename();
    if (entry.is_regular_file()) {
      fs::copy_file(entry, to / name);
    } else if (entry.is_directory() && !entry.is_symlink() && name != "workspace" && name != "items") {
      copy_evidence(entry, to / name);
    }
  }
}

} // namespace

std::vector<RunData> parts_to_merge(const std::vector<std::string>& folders) {
  std::vector<RunData> parts;
  for (const std::string& folder : folders) {
    // A run that is still going is refused, as its store could change while it is copied.
    const Store locked(folder, Store::Access::write);
    RunData run = read_run(folder);
    if (run.header.command == "bisect" || run.header.command == "import") {
      throw UsageError("{}: it is a run of {}, which has no plan to share with other hosts", folder,
                       run.header.command);
    }
    if (run.header.command == "merge") {
      std::ranges::move(run.parts, std::back_inserter(parts));
    } else {
      parts.push_back(std::move(run));
    }
  }
  std::map<std::string, std::string> places;
  for (const RunData& part : parts) {
    require_one_plan(parts[0], part);
    if (const auto [earlier, is_new] = places.emplace(place_of(part), part.folder); !is_new) {
      throw UsageError("{}: it is {}, and so is {}", part.folder, earlier->first, earlier->second);
    }
  }
  std::ranges::stable_sort(parts, {}, [](const RunData& part) { return part.header.plan.shard.index; });
  return parts;
}

void merge_into(Store& store, const std::vector<RunData>& parts) {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    copy_evidence(parts[i].folder, part_folder(store.folder(), i + 1));
  }
  std::size_t number = 0;
  for (const Row& row : compare_outputs(parts)) {
    store.put_record("finding", std::to_string(++number), to_json(row));
  }
  store.mark_complete();
}

} // namespace assay::features
