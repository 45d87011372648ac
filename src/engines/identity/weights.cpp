#include "engines/identity/weights.hpp"

#include "base/pattern.hpp"
#include "engines/table.hpp"
#include "model/metadata.hpp"
#include "model/stores.hpp"

namespace assay::engine {

namespace {

/// The start of a process is known to about a second.
constexpr std::int64_t k_start_slack = 2;

/// Returns the file itself, the parts of a split GGUF, or a folder's shards.
std::vector<fs::path> weight_files(Machine& machine, const fs::path& path) {
  static const Pattern first_part(R"(-00001-of-\d{5}\.gguf$)");
  const std::string name = path.filename().string();
  const auto part = first_part.find(name);
  const fs::path folder = part ? path.parent_path() : path;
  const auto names = machine.list(folder);
  if (!names) {
    return {path};
  }
  const Pattern wanted(part
                           ? "^" + Pattern::literal(name.substr(0, part->begin)) + R"(-\d{5}-of-\d{5}\.gguf$)"
                           : R"(\.safetensors$)");
  std::vector<fs::path> files;
  for (const std::string& entry : *names) {
    if (wanted.is_in(entry)) {
      files.push_back(folder / entry);
    }
  }
  return files;
}

/// Returns whether the file may have changed since the server loaded it.
bool changed_since_loading(const Location& location, const Facts& facts, const fs::path& file) {
  const host::ProcessView& engine = location.engine();
  const bool native = location.machine->is_native();
  const fs::path real = native ? fs::weakly_canonical(file) : file.lexically_normal();
  if (has(engine.replaced, real)) {
    return true;
  }
  const auto stamp = native ? host::stamp_of(file) : std::nullopt;
  return !facts.launched && !has(engine.mapped, real) && stamp && engine.started &&
         stamp->changed > *engine.started + k_start_slack;
}

void add_digest(const Location& location, const fs::path& path, Facts& facts) {
  Weights& weights = facts.weights;
  const std::vector<fs::path> files = weight_files(*location.machine, path);
  if (std::ranges::any_of(
          files, [&](const fs::path& file) { return changed_since_loading(location, facts, file); })) {
    weights.source = "not hashed: the file has changed since the server loaded it";
    return;
  }
  weights.sha256 = files.empty() ? "" : location.machine->digest(files);
  if (weights.sha256.empty()) {
    weights.source = "not hashed: no file that can be read holds them";
    return;
  }
  weights.source = "file";
  std::int64_t bytes = 0;
  for (const fs::path& file : location.machine->is_native() ? files : std::vector<fs::path>()) {
    weights.files.push_back(file.string());
    bytes += static_cast<std::int64_t>(fs::file_size(file));
  }
  weights.bytes = weights.bytes || bytes == 0 ? weights.bytes : bytes;
}

/// The engine has loaded the file, so one that assay cannot read is only in an unknown format. Its metadata
/// is empty.
model::Metadata metadata_of(const Location& location, const fs::path& path) {
  try {
    return location.machine->is_native() ? model::read_metadata(path) : model::Metadata();
  } catch (const Error&) {
    return {};
  }
}

void add_metadata(const Location& location, const model::Metadata& metadata, Facts& facts) {
  if (metadata.special_tokens.empty() && !metadata.eos_id) {
    return;
  }
  facts.family = metadata.family;
  facts.mirror = metadata.mirror;
  facts.window = metadata.window;
  facts.has_experts = metadata.has_experts;
  facts.adds_bos = metadata.adds_bos;
  facts.bos = metadata.bos;
  facts.eos_id = metadata.eos_id;
  facts.special_tokens = metadata.special_tokens;
  const EngineKind& kind = kind_of(facts);
  if (kind.apply_metadata != nullptr) {
    kind.apply_metadata(location, metadata, facts);
  }
  if (!kind.reports_chat_template && facts.chat_template.empty()) {
    facts.chat_template = metadata.chat_template;
    facts.takes_tools = facts.takes_tools.value_or(true) && contains(facts.chat_template, "tool");
    facts.reasons = contains(facts.chat_template, "think");
  }
}

/// A repository's name stands for its cached files only where the engine is known to have been given it.
std::optional<fs::path> cached_repository(const host::ProcessView& engine, const Facts& facts) {
  const std::string& name = facts.weights.name;
  if ((!kind_of(facts).loads_from_hub && !has(engine.arguments, name)) ||
      has(engine.arguments, "--revision")) {
    return std::nullopt;
  }
  return model::in_hub_cache(name, engine.environment);
}

void add_local_path(const Location& location, const fs::path& path, Facts& facts) {
  const host::ProcessView& engine = location.engine();
  std::error_code error;
  const auto found = fs::exists(path, error) ? std::optional(path) : cached_repository(engine, facts);
  if (!found || !location.machine->is_native()) {
    return;
  }
  const std::vector<fs::path> files = weight_files(*location.machine, *found);
  if (std::ranges::none_of(
          files, [&](const fs::path& file) { return changed_since_loading(location, facts, file); })) {
    facts.weights.local = found->lexically_normal().string();
  }
  static const Pattern alters("^--(lora|control-vector|adapter|quantization|hf-overrides)");
  for (const std::string& word : engine.arguments) {
    facts.weights.altered_by = alters.is_in(word) ? word.substr(0, word.find('=')) : facts.weights.altered_by;
  }
}

void add_projector(const Location& location, Facts& facts) {
  const host::ProcessView& engine = location.engine();
  const ArmSpec started{.command = engine.arguments, .env = engine.environment};
  for (const EngineKind* kind : engine_kinds()) {
    const auto projector = kind->projector == nullptr ? std::nullopt : kind->projector(started);
    if (!projector || changed_since_loading(location, facts, engine.directory / projector->file)) {
      continue;
    }
    const fs::path file = engine.directory / projector->file;
    facts.weights.projector_sha256 = location.machine->digest({file});
    const model::Metadata metadata = metadata_of(location, file);
    facts.image_stride = metadata.image_stride;
    facts.image_limits = metadata.image_limits;
    std::ranges::copy(projector->limits, std::back_inserter(facts.image_limits));
  }
}

} // namespace

void add_weights(const Location& location, Facts& facts) {
  if (const auto find = kind_of(facts).find_loaded_weights) {
    find(location, facts);
  }
  const Weights& weights = facts.weights;
  const std::string& name = weights.path.empty() ? weights.name : weights.path;
  const fs::path path = location.engine().directory / name;
  if (weights.sha256.empty() && !name.empty()) {
    add_digest(location, path, facts);
  }
  if (!weights.sha256.empty()) {
    add_metadata(location, metadata_of(location, path), facts);
  } else if (weights.source.empty()) {
    facts.weights.source = "not hashed: the engine does not say where they are";
  }
  if (!name.empty()) {
    add_local_path(location, path, facts);
  }
  add_projector(location, facts);
}

} // namespace assay::engine
