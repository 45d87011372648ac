#include "model/safetensors.hpp"

#include "base/text.hpp"

#include <cstring>
#include <set>

namespace assay::model {

namespace {

constexpr std::uint64_t k_max_header_bytes = std::uint64_t{64} << 20U;

struct ElementType {
  Index bytes;
  std::optional<Format> format;
};

const std::map<std::string, ElementType> k_types{{"F32", {4, Format::f32}},
                                                 {"F16", {2, Format::f16}},
                                                 {"BF16", {2, Format::bf16}},
                                                 {"U32", {4}},
                                                 {"U8", {1}}};

const Byte* start_of(const Tensor& tensor) {
  return reinterpret_cast<const Byte*>(tensor.bytes.at(0).data());
}

Tensor tensor_of(const Json& entry, std::string_view data, const std::string& place) {
  Tensor tensor{.type = entry["dtype"].text()};
  for (const Json& size : entry["shape"].items()) {
    tensor.shape.push_back(size.integer().value_or(-1));
  }
  const Index begin = entry["data_offsets"].at(0).integer().value_or(-1);
  const Index end = entry["data_offsets"].at(1).integer().value_or(-1);
  if (tensor.type.empty() || !entry["shape"].is_array() || begin < 0 || end < begin) {
    throw UsageError("{} lacks a dtype, a shape or two rising offsets", place);
  }
  if (end > std::ssize(data)) {
    throw UsageError("{} ends {} bytes past the end of the file; is the download complete?", place,
                     end - std::ssize(data));
  }
  tensor.bytes = {data.substr(static_cast<std::size_t>(begin), static_cast<std::size_t>(end - begin))};
  const auto type = k_types.find(tensor.type);
  if (type == k_types.end() || (begin == end && has(tensor.shape, 0))) {
    tensor.type += type == k_types.end() ? "" : " and empty";
    return tensor;
  }
  const auto weights = count_weights(tensor.shape);
  if (!weights || *weights * type->second.bytes != end - begin) {
    throw UsageError("{} has {} bytes, which do not fit {} of shape {}", place, end - begin, tensor.type,
                     entry["shape"].dump());
  }
  if (const Index columns = tensor.shape.empty() ? 1 : tensor.shape.back(); type->second.format) {
    tensor.matrix = {*type->second.format, *weights / columns, columns, start_of(tensor),
                     columns * type->second.bytes};
  }
  return tensor;
}

struct Packing {
  std::string mode;
  int bits = 0;
  int group = 0;
};

/// MLX's config gives the packing of the whole model, and overrides it for individual modules.
Packing packing_of(const Json& config, const std::string& module) {
  const Json all = config.has("quantization") ? config["quantization"] : config["quantization_config"];
  const Json own = all[module].is_object() ? all[module] : all;
  if (const std::string method = all["quant_method"].text(); !method.empty() && !all.has("bits")) {
    return {method, method == "mxfp8" ? 8 : 4, method == "nvfp4" ? 16 : 32};
  }
  return {own.has("mode") ? own["mode"].text() : "affine", own["bits"].count().value_or(0),
          own["group_size"].count().value_or(0)};
}

std::optional<Format> format_of(const Packing& packing) {
  const auto& [mode, bits, group] = packing;
  if (mode == "affine" && bits >= 1 && bits <= 8 && group > 0 && group % 32 == 0) {
    return Format::mlx_affine;
  }
  if (mode == "nvfp4" && bits == 4 && group == 16) {
    return Format::mlx_nvfp4;
  }
  if (mode == fmt::format("mxfp{}", bits) && (bits == 4 || bits == 8) && group == 32) {
    return bits == 4 ? Format::mlx_mxfp4 : Format::mlx_mxfp8;
  }
  return std::nullopt;
}

Tensor joined(const Tensor& packed, const Tensor& scales, const Tensor* biases, const Packing& packing,
              const std::string& place) {
  const auto format = format_of(packing);
  if (!format) {
    throw Unsupported("{} is packed as {} with {} bits in groups of {}, which is not known", place,
                      in_quotes(packing.mode), packing.bits, packing.group);
  }
  const bool is_affine = format == Format::mlx_affine;
  const bool typed = is_affine ? scales.matrix && biases != nullptr && biases->type == scales.type &&
                                     biases->shape == scales.shape
                               : scales.type == "U8" && biases == nullptr;
  const bool sized = typed && scales.shape.size() >= 2 && packing.group <= 1024 &&
                     packed.shape.size() >= scales.shape.size() &&
                     std::equal(scales.shape.begin(), scales.shape.end() - 1, packed.shape.begin());
  const Index columns = sized ? scales.shape.back() * packing.group : 0;
  const Index rows = sized ? *count_weights(scales.shape) / scales.shape.back() : 0;
  if (!sized || rows * columns * packing.bits != 8 * std::ssize(packed.bytes[0]) || columns % 32 != 0) {
    throw UsageError("{} and its scales do not fit {} with {} bits in groups of {}, as config.json has it",
                     place, packing.mode, packing.bits, packing.group);
  }
  Tensor whole{scales.shape,
               {.format = *format,
                .rows = rows,
                .columns = columns,
                .data = start_of(packed),
                .row_bytes = columns * packing.bits / 8,
                .scales = start_of(scales),
                .biases = is_affine ? start_of(*biases) : nullptr,
                .scale_row_bytes = std::ssize(scales.bytes[0]) / rows,
                .scale_format = is_affine ? scales.matrix.format : Format::bf16,
                .bits = packing.bits,
                .group = packing.group},
               is_affine ? fmt::format("{}-bit", packing.bits) : packing.mode,
               {packed.bytes[0], scales.bytes[0]}};
  whole.shape.back() = columns;
  if (is_affine) {
    whole.bytes.push_back(biases->bytes[0]);
  }
  return whole;
}

/// Returns the shards that the index names, or else those that an engine would load.
std::set<fs::path> shards_of(const fs::path& folder) {
  std::set<fs::path> shards;
  const fs::path index = folder / "model.safetensors.index.json";
  for (const auto& [tensor, file] : read_json_file(index)["weight_map"].members()) {
    shards.insert(folder / fs::path(file.text()).filename());
  }
  // The index may be stale, because converters copy the original's index next to their own shards.
  if (std::ranges::any_of(shards, [](const fs::path& shard) { return fs::exists(shard); })) {
    return shards;
  }
  shards.clear();
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with("model") && entry.path().extension() == ".safetensors") {
      shards.insert(entry.path());
    }
  }
  return shards;
}

} // namespace

Tensors parse_safetensors(std::string_view bytes, const fs::path& path) {
  std::uint64_t size = 0;
  if (bytes.size() >= sizeof size) {
    std::memcpy(&size, bytes.data(), sizeof size);
  }
  if (size > k_max_header_bytes) {
    throw UsageError(
        "{}: at byte 0: a header of {} bytes is beyond the limit of 64 MiB; is it a safetensors file?",
        path.string(), size);
  }
  if (sizeof size + size > bytes.size()) {
    throw UsageError("{}: at byte {}: the file ends inside its header; is the download complete?",
                     path.string(), bytes.size());
  }
  std::string cause = "it is not an object";
  const auto header = Json::parse_sorted(bytes.substr(sizeof size, size), &cause);
  if (!header || !header->is_object()) {
    throw UsageError("{}: in its header: {}", path.string(), cause);
  }
  Tensors tensors;
  std::map<std::pair<const char*, std::size_t>, std::string> places;
  for (const auto& [name, entry] : header->members()) {
    if (name != "__metadata__") {
      const std::string place = fmt::format("{}: tensor {}", path.string(), in_quotes(name));
      const std::string_view data =
          (tensors[name] = tensor_of(entry, bytes.substr(sizeof size + size), place)).bytes[0];
      if (!places.emplace(std::pair(data.data(), data.size()), place).second && !data.empty()) {
        throw UsageError("{} overlaps another", place);
      }
    }
  }
  const char* end = bytes.data();
  for (const auto& [data, place] : places) {
    if (data.first < end) {
      throw UsageError("{} overlaps another", place);
    }
    end = data.first + data.second;
  }
  return tensors;
}

void join_quantized(Checkpoint& checkpoint) {
  Tensors& tensors = checkpoint.tensors;
  std::vector<std::string> names;
  for (const auto& [name, tensor] : tensors) {
    if (tensor.type == "U32" ? name.ends_with(".weight") : tensor.type == "U8" && name.ends_with("_blocks")) {
      names.push_back(name);
    }
  }
  // MLX has NAME.weight, NAME.scales and NAME.biases; gpt-oss has NAME_blocks and NAME_scales.
  for (const std::string& name : names) {
    const bool by_mlx = name.ends_with(".weight");
    const std::string module = name.substr(0, name.size() - std::strlen(".weight"));
    const std::string place = fmt::format("{}: tensor {}", checkpoint.path.string(), in_quotes(name));
    const auto packed = tensors.extract(name);
    const auto scales = tensors.extract(module + (by_mlx ? ".scales" : "_scales"));
    const auto biases = tensors.extract(module + ".biases");
    if (!packed || !scales) {
      throw UsageError("{} is packed, but has no scales", place);
    }
    tensors[by_mlx ? name : module] =
        joined(packed.mapped(), scales.mapped(), biases ? &biases.mapped() : nullptr,
               by_mlx ? packing_of(checkpoint.settings, module) : Packing{"mxfp4", 4, 32}, place);
  }
}

Checkpoint open_safetensors(const fs::path& folder) {
  Checkpoint checkpoint{.path = folder, .settings = read_json_file(folder / "config.json")};
  if (checkpoint.settings.is_null()) {
    throw UsageError("{}: it has no config.json; name a GGUF file or a folder of safetensors",
                     folder.string());
  }
  for (const fs::path& shard : shards_of(folder)) {
    Tensors tensors = parse_safetensors(checkpoint.files.emplace_back(shard).bytes(), shard);
    checkpoint.tensors.merge(tensors);
    if (!tensors.empty()) {
      throw UsageError("{}: tensor {} is also in another shard", shard.string(),
                       in_quotes(tensors.begin()->first));
    }
  }
  if (checkpoint.files.empty()) {
    throw UsageError("{}: it has no model*.safetensors", folder.string());
  }
  join_quantized(checkpoint);
  return checkpoint;
}

} // namespace assay::model
