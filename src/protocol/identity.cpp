#include "protocol/identity.hpp"

#include "base/pattern.hpp"

namespace assay {

std::string library_name(const fs::path& file) {
  static const Pattern ending(R"((\.cpython-[^.]+|(\.\d+)*)\.(so(\.\d+)*|dylib)$)");
  const std::string name = file.filename().string();
  const auto match = ending.find(name);
  const std::string stem = name.substr(0, match ? match->begin : name.size());
  // A Python extension is known by its package.
  return contains(name, ".cpython-") ? file.parent_path().filename().string() + "-" + stem : stem;
}

bool is_engine_library(const fs::path& file) {
  static const Pattern engine(R"(^(lib(ggml|llama|mtmd|mlx|torch)[\w-]*|(mlx|vllm|sgl_kernel)-\w+)$)");
  const std::string name = library_name(file);
  return name != file.filename() && engine.is_in(name);
}

std::map<std::string, HashedFile> Identity::pinnable() const {
  static const Pattern vendor("^lib(cublas|cudart|cudnn|rocblas|hipblas|amdhip|openblas|mkl_rt)");
  std::map<std::string, HashedFile> files;
  for (const HashedFile& file : libraries) {
    if (is_engine_library(file.path) || vendor.is_in(library_name(file.path))) {
      files[library_name(file.path)] = file;
    }
  }
  for (const auto* others : {&children, &shaders}) {
    for (const HashedFile& file : *others) {
      files[fs::path(file.path).filename().string()] = file;
    }
  }
  return files;
}

} // namespace assay
