#include "engines/ollama/tensor_model.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/ollama/files.hpp"
#include "model/manifest.hpp"
#include "model/metadata.hpp"

#include <set>

namespace assay::engine::ollama {

void find_tensor_model(const Location& location, Facts& facts) {
  Weights& weights = facts.weights;
  if (!weights.path.empty() || !location.machine->is_native()) {
    return;
  }
  const host::ProcessView& engine = location.engine();
  const fs::path path =
      (engine.directory / manifest_path(store_of(engine.environment), facts.model)).lexically_normal();
  const std::string text = model::is_manifest(path) ? read_file_or_empty(path) : "";
  std::set<std::string> digests;
  for (const Json& layer : model::tensor_layers(Json::parse(text).value_or(Json()))) {
    digests.insert(layer["digest"].text());
  }
  if (digests.empty() || sha256(text) != weights.manifest) {
    return;
  }
  // Each blob is named by its contents, so these names stand for the weights, whatever the template is.
  weights.sha256 = sha256(join({digests.begin(), digests.end()}, "\n"));
  weights.source = "engine";
  weights.path = weights.local = path.string();
  const model::Metadata metadata = model::read_metadata(path);
  facts.window = metadata.window;
  facts.has_experts = metadata.has_experts;
}

} // namespace assay::engine::ollama
