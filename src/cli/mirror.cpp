#include "model/mirror/mirror.hpp"

#include "cli/execute.hpp"
#include "engines/table.hpp"

namespace assay::cli {

namespace {

constexpr std::size_t k_max_template_bytes = std::size_t{1} << 20U;

int run_mirror(const Arguments& arguments) {
  const fs::path out = *arguments.get("OUT");
  const bool is_gguf = lower(out.extension().string()) == ".gguf";
  if (fs::exists(out) && (is_gguf || !fs::is_directory(out) || !fs::is_empty(out))) {
    throw UsageError("{}: it exists already; remove it, or choose another name", out.string());
  }
  std::string chat_template;
  if (const auto file = arguments.get("--template")) {
    chat_template = read_user_file(*file, k_max_template_bytes);
    if (trim(chat_template).empty()) {
      throw UsageError("{}: it holds no template", *file);
    }
  }
  const auto like = arguments.get("--like");
  const model::MirrorDesign design = like ? model::mirror_like(engine::require_model(*like), chat_template)
                                          : model::mirror_for_template(chat_template);
  (is_gguf ? model::write_mirror_gguf : model::write_mirror_folder)(design, out);
  print(arguments, "mirror", Json::object({{"path", out.string()}, {"mirror", to_json(design.mirror)}}),
        fmt::format("Wrote the mirror to {}, with {}. It says the token {} places back.\n",
                    printable(out.string()), count_of(design.mirror.markers.size(), "marker"),
                    model::k_mirror_window));
  return 0;
}

} // namespace

Verb mirror_verb() {
  return {"mirror",
          "Write the mirror, a tiny model that repeats its prompt",
          "  assay mirror mirror.gguf --like model.gguf\n  assay mirror folder --template chat.jinja",
          {{Kind::positional, "OUT", "PATH", "A file that ends in .gguf, or else a folder for safetensors"},
           {Kind::value, "--like", "MODEL", "Take this model's special tokens and chat template"},
           {Kind::value, "--template", "FILE", "Take this Jinja template, and the markers that it uses"}},
          run_mirror};
}

} // namespace assay::cli
