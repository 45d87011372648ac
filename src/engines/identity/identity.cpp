#include "engines/identity/identity.hpp"

#include "base/pattern.hpp"
#include "engines/identity/payload.hpp"
#include "engines/identity/weights.hpp"
#include "engines/table.hpp"
#include "gate/hardware.hpp"
#include "system/digests.hpp"

#include <set>

namespace assay::engine {

namespace {

bool is_library(const fs::path& file) {
  static const Pattern library(R"(\.(so(\.[\d.]+)?|dylib)$)");
  // macOS keeps its own libraries in a shared cache, and not in files.
  return library.is_in(file.filename().string()) && !file.string().starts_with("/System/");
}

std::vector<HashedFile> hashed(const Location& location, const std::set<fs::path>& files) {
  const std::vector<fs::path> paths(files.begin(), files.end());
  const std::vector<std::string> digests =
      paths.empty() ? std::vector<std::string>() : location.machine->digests(paths);
  std::vector<HashedFile> result;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const bool replaced = std::ranges::any_of(
        location.family, [&](const host::ProcessView& view) { return has(view.replaced, paths[i]); });
    result.push_back({paths[i].string(), replaced ? "" : digests[i], replaced});
  }
  return result;
}

std::set<fs::path> shaders_in(Machine& machine, const std::set<fs::path>& folders) {
  static const Pattern shader(R"(\.(metallib|metal|spv|hsaco)$)");
  std::set<fs::path> shaders;
  for (const fs::path& folder : folders) {
    for (const std::string& name : machine.list(folder).value_or(std::vector<std::string>())) {
      if (shader.is_in(name)) {
        shaders.insert(folder / name);
      }
    }
  }
  return shaders;
}

void add_code(const Location& location, Identity& identity) {
  const fs::path& executable = location.engine().executable;
  std::set<fs::path> children;
  std::set<fs::path> libraries;
  std::set<fs::path> folders{executable.parent_path()};
  for (const host::ProcessView& view : location.family) {
    if (view.executable != executable && !view.executable.empty()) {
      children.insert(view.executable);
    }
    for (const fs::path& file : view.mapped) {
      if (is_library(file)) {
        libraries.insert(file);
      }
      if (is_engine_library(file)) {
        folders.insert(file.parent_path());
      }
    }
  }
  identity.executable = hashed(location, {executable}).at(0);
  identity.children = hashed(location, children);
  identity.libraries = hashed(location, libraries);
  identity.shaders = hashed(location, shaders_in(*location.machine, folders));
}

std::string toolchain_of(Machine& machine, const Identity& identity, const fs::path& payload_folder) {
  std::vector<fs::path> libraries;
  std::set<fs::path> folders;
  for (const HashedFile& library : identity.libraries) {
    if (toolchain_named_by({libraries.emplace_back(library.path)}) != "none") {
      folders.insert({libraries.back().parent_path(), payload_folder});
    }
  }
  for (const fs::path& folder : folders) {
    for (const auto& [stamp, prefix] : {std::pair("CUDA_VERSION", "cuda-"), {"ROCM_VERSION", "rocm-"}}) {
      if (const auto text = machine.read_end(folder / stamp)) {
        return prefix + std::string(head(trim(*text), 40));
      }
    }
  }
  return toolchain_named_by(libraries);
}

void add_payload(const Location& location, const Facts& facts, Identity& identity) {
  Machine& machine = *location.machine;
  const host::ProcessView& engine = location.engine();
  const auto ggml = std::ranges::find(identity.libraries, "libggml-base",
                                      [](const HashedFile& file) { return library_name(file.path); });
  fs::path folder =
      (ggml == identity.libraries.end() ? engine.executable : fs::path(ggml->path)).parent_path();
  const EngineKind& kind = kind_of(facts);
  if (kind.payload_folder != nullptr) {
    folder = kind.payload_folder(location);
  }
  const std::vector<std::string> names = machine.list(folder).value_or(std::vector<std::string>());
  const auto running = std::ranges::find_if(identity.children, [](const HashedFile& file) {
    return is_payload_program(fs::path(file.path).filename().string());
  });
  const auto bundled = std::ranges::find_if(names, is_payload_program);
  if (!kind.payload_program.empty() && !identity.executable.replaced) {
    identity.payload = engine.executable.string();
  } else if (running != identity.children.end()) {
    identity.payload = running->replaced ? "" : running->path;
  } else if (kind.payload_folder != nullptr && bundled != names.end()) {
    identity.payload = (folder / *bundled).string();
  }
  identity.toolchain = toolchain_of(machine, identity, folder);
  identity.unexercised = unexercised_payloads(folder, names, location.family, identity.devices);
}

/// The engine's own report of its devices is kept, and its processes only supply the kind of GPU.
void add_devices(const Location& location, Identity& identity) {
  const std::vector<std::string> opened = devices_opened_by(location.family);
  if (identity.devices.empty()) {
    identity.devices = opened;
  } else if (opened[0] != "cpu") {
    std::ranges::replace(identity.devices, std::string("gpu"), opened[0]);
  }
  if (location.machine->is_native() && (has(identity.devices, "cuda") || has(identity.devices, "rocm"))) {
    identity.gpus = gate::detect_hardware().gpus;
  }
}

std::vector<std::string> arithmetic_libraries(const Identity& identity) {
  static const Pattern arithmetic("^lib(ggml|mlx|cublas|rocblas|openblas)");
  std::set<std::string> names;
  for (const HashedFile& library : identity.libraries) {
    if (const std::string name = library_name(library.path); arithmetic.is_in(name)) {
      names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

} // namespace

void add_identity(const Location& location, Facts& facts) {
  Identity& identity = facts.identity;
  identity.route = location.route;
  identity.absent = location.absent;
  identity.image = location.image;
  if (!location.machine) {
    facts.weights.source =
        facts.weights.source.empty() ? "not hashed: " + location.absent : facts.weights.source;
    return;
  }
  identity.pid = location.engine().pid;
  add_code(location, identity);
  add_devices(location, identity);
  add_payload(location, facts, identity);
  facts.libraries = arithmetic_libraries(identity);
  if (facts.executable.empty()) {
    facts.executable = identity.executable.path;
    facts.executable_sha256 = identity.executable.sha256;
  }
  add_weights(location, facts);
}

Facts rehashed(Facts facts) {
  const auto now = [](const std::vector<fs::path>& files) {
    const std::string digest = host::digest_of(files);
    return digest.empty() ? "gone" : digest;
  };
  facts.executable_sha256 = now({facts.executable});
  Identity& identity = facts.identity;
  if (identity.route != "native") {
    return facts;
  }
  identity.executable.sha256 = now({identity.executable.path});
  for (auto* files : {&identity.children, &identity.libraries, &identity.shaders}) {
    for (HashedFile& file : *files) {
      file.sha256 = now({file.path});
    }
  }
  if (!facts.weights.files.empty()) {
    facts.weights.sha256 = now({facts.weights.files.begin(), facts.weights.files.end()});
  }
  return facts;
}

} // namespace assay::engine
