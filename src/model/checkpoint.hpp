#pragma once

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/mapping.hpp"
#include "model/matrix.hpp"

#include <map>

namespace assay::model {

/// A model's files are sound, but hold something that assay does not know. The message names it.
class Unsupported : public Error {
public:
  using Error::Error;
};

using Shape = std::vector<Index>;

struct Tensor {
  Shape shape;      ///< Of the weights, the slowest dimension first.
  Matrix matrix;    ///< With every dimension but the last as its rows. Empty if the type is not known.
  std::string type; ///< As the file's format calls it.
  std::vector<std::string_view> bytes; ///< Its data, scales and biases.
};

using Tensors = std::map<std::string, Tensor>;

/// A model's settings and tensors, checked against the sizes of its files.
struct Checkpoint {
  fs::path path;
  bool is_gguf = false;
  Json settings; ///< A GGUF's keys, or a folder's config.json.
  Tensors tensors;
  std::vector<Mapping> files;
};

/// Opens a GGUF file with its other parts, or a folder of safetensors. Throws UsageError, naming the file and
/// the place, and Unsupported.
Checkpoint open_checkpoint(const fs::path& path);

/// A JSON file of a model's folder; null if there is none. Throws UsageError.
Json read_json_file(const fs::path& path);

/// How many weights a shape holds; absent if a dimension is not positive or there are over 2^40.
std::optional<Index> count_weights(const Shape& shape);

} // namespace assay::model
