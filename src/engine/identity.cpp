#include "engine/identity.hpp"

#include "engine/launch.hpp"
#include "host/family.hpp"
#include "model/metadata.hpp"
#include "util/hash.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

#include <set>

namespace assay::engine {

namespace {

/// Past this, hashing would take longer than most runs can spare.
constexpr std::int64_t k_max_hashed_bytes = std::int64_t{8} << 30U;

std::vector<fs::path> weight_files(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) {
    return {path};
  }
  std::set<fs::path> shards;
  for (const auto& entry : fs::directory_iterator(path, ignored)) {
    if (entry.path().extension() == ".safetensors") {
      shards.insert(entry.path());
    }
  }
  return {shards.begin(), shards.end()};
}

void add_weights(const fs::path& directory, Weights& weights) {
  const std::vector<fs::path> files =
      weights.name.empty() ? std::vector<fs::path>() : weight_files(directory / weights.name);
  std::int64_t bytes = 0;
  for (const fs::path& file : files) {
    bytes += static_cast<std::int64_t>(fs::file_size(file));
  }
  if (files.empty() || bytes < weights.bytes.value_or(0)) {
    weights.source = "not hashed: no one local file holds them";
  } else if (bytes > k_max_hashed_bytes) {
    weights.bytes = weights.bytes.value_or(bytes);
    weights.source = "not hashed: larger than " + format_bytes(k_max_hashed_bytes);
  } else {
    weights.bytes = weights.bytes.value_or(bytes);
    weights.sha256 = sha256_of_files(files);
    weights.source = "file";
  }
}

void add_metadata(const fs::path& path, Facts& facts) {
  model::Metadata metadata;
  try {
    metadata = model::read_metadata(path);
  } catch (const Error&) {
    // The engine has loaded it, so it is in a format that is not read here, and its facts stay unknown.
    return;
  }
  facts.window = metadata.window;
  facts.adds_bos = metadata.adds_bos;
  facts.bos = metadata.bos;
  facts.eos_id = metadata.eos_id;
  facts.special_tokens = metadata.special_tokens;
  if (facts.engine == "llama-server") {
    facts.asked_sampling = metadata.sampling.update(facts.asked_sampling);
  } else if (facts.chat_template.empty()) {
    facts.chat_template = metadata.chat_template;
    facts.takes_tools = contains(facts.chat_template, "tool");
    facts.reasons = contains(facts.chat_template, "think");
  }
}

std::vector<std::string> arithmetic_libraries(pid_t root) {
  std::set<std::string> names;
  for (const pid_t pid : host::family_of(host::processes(), root)) {
    for (const fs::path& library : host::mapped_libraries(pid)) {
      const std::string name = library.stem().string();
      const auto opens = [&](std::string_view prefix) { return name.starts_with(prefix); };
      if (std::ranges::any_of(std::array{"libggml", "libmlx", "libcublas", "librocblas", "libopenblas"},
                              opens)) {
        names.insert(name.substr(0, name.find('.')));
      }
    }
  }
  return {names.begin(), names.end()};
}

} // namespace

void add_local_identity(const ArmSpec& arm, const fs::path& directory, pid_t root, Facts& facts) {
  facts.launched = true;
  facts.executable = program_of(arm, arm.command, directory).string();
  facts.executable_sha256 = sha256_of_files({facts.executable});
  facts.libraries = arithmetic_libraries(root);
  // An arm with a stop command runs elsewhere, as in a container, where its paths mean other files.
  if (!arm.stop.empty()) {
    return;
  }
  if (facts.weights.sha256.empty()) {
    add_weights(directory, facts.weights);
  }
  if (const std::string& path = facts.weights.path.empty() ? facts.weights.name : facts.weights.path;
      !path.empty()) {
    add_metadata(directory / path, facts);
  }
}

} // namespace assay::engine
