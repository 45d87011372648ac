#include "engines/identity/payload.hpp"

#include "base/pattern.hpp"
#include "engines/table.hpp"

namespace assay::engine {

namespace {

bool any_file(const std::vector<host::ProcessView>& family,
              const std::function<bool(const fs::path&)>& holds) {
  return std::ranges::any_of(family, [&](const host::ProcessView& view) {
    return holds(view.executable) || std::ranges::any_of(view.mapped, holds) ||
           std::ranges::any_of(view.open, holds);
  });
}

} // namespace

std::string toolchain_named_by(const std::vector<fs::path>& libraries) {
  static const Pattern cuda(R"(^lib(?:cudart|cublas)\.so\.(\d+(?:\.\d+)?))");
  static const Pattern rocm(R"(^librocblas\.so\.\d+\.\d+\.(\d{5,6})$)");
  std::string toolchain = "none";
  for (const fs::path& library : libraries) {
    const std::string name = library.filename().string();
    if (const auto match = cuda.find(name); match && (toolchain == "none" || name.starts_with("libcudart"))) {
      toolchain = "cuda-" + match->captured;
    } else if (const auto release = rocm.find(name)) {
      const int number = std::stoi(release->captured);
      return fmt::format("rocm-{}.{}.{}", number / 10'000, number / 100 % 100, number % 100);
    } else if (name.starts_with("librocblas")) {
      return {};
    }
  }
  return toolchain;
}

std::vector<std::string> devices_opened_by(const std::vector<host::ProcessView>& family) {
  const auto any = [&](const char* expression) {
    const Pattern pattern(expression);
    return any_file(family, [&](const fs::path& file) { return pattern.is_in(file.string()); });
  };
  const bool nvidia = any(R"(^/dev/(nvidia\d+|dxg)$)");
  if (nvidia && any(R"(/libcuda\.so)")) {
    return {"cuda"};
  }
  if (any("^/dev/kfd$")) {
    return {"rocm"};
  }
  if (any("/AGXMetal")) {
    return {"metal"};
  }
  return {(nvidia || any("^/dev/dri/renderD")) && any("/libvulkan") ? "vulkan" : "cpu"};
}

std::vector<std::string> unexercised_payloads(const fs::path& folder, const std::vector<std::string>& names,
                                              const std::vector<host::ProcessView>& family,
                                              const std::vector<std::string>& devices) {
  static const Pattern payload(
      R"(^(?:(?:cuda|rocm|mlx|vulkan|metal)[^/]*/|lib(?:mlx\.|ggml-(?:cuda|hip|metal|vulkan|sycl))))");
  static const Pattern accelerator("^libggml-(cuda|hip|metal|vulkan)");
  std::vector<std::string> idle;
  for (const std::string& name : names) {
    const std::string label = name.ends_with('/') ? name.substr(0, name.size() - 1) : library_name(name);
    const std::string opening = (folder / (name.ends_with('/') ? name : label)).string();
    // ggml maps every back end that it finds, whether or not it has a device for it.
    const auto kind = accelerator.find(name);
    const bool used =
        kind ? has(devices, replace_all(kind->captured, "hip", "rocm"))
             : any_file(family, [&](const fs::path& file) { return file.string().starts_with(opening); });
    if ((payload.is_in(name) || is_payload_program(name)) && !used && !has(idle, label)) {
      idle.push_back(label);
    }
  }
  return idle;
}

} // namespace assay::engine
