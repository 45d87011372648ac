#include "engines/mirror.hpp"

#include "base/pattern.hpp"
#include "engines/common/flags.hpp"
#include "engines/table.hpp"
#include "model/metadata.hpp"
#include "model/mirror/mirror.hpp"

#include <ranges>

namespace assay::engine {

namespace {

constexpr std::string_view k_model_placeholder = "{model}";

bool has_placeholder(const ArmSpec& arm) {
  return std::ranges::any_of(arm.command,
                             [](const std::string& word) { return contains(word, k_model_placeholder); });
}

/// Returns the words and the values of variables, in any of which a model may be named.
std::vector<std::string*> texts_of(ArmSpec& arm) {
  std::vector<std::string*> texts{&arm.model};
  std::ranges::for_each(arm.command, [&](std::string& word) { texts.push_back(&word); });
  std::ranges::for_each(arm.env, [&](auto& variable) { texts.push_back(&variable.second); });
  return texts;
}

/// A projector or an adapter has no vocabulary, and so is no model.
bool is_model(const fs::path& path) {
  std::error_code unseen;
  if (fs::is_directory(path, unseen)) {
    return fs::exists(path / "config.json", unseen) && fs::exists(path / "tokenizer.json", unseen);
  }
  try {
    return fs::is_regular_file(path, unseen) && model::read_metadata(path).eos_id;
  } catch (const Error&) {
    return false;
  }
}

/// Returns the models as the arm spells them. One may be a whole word, follow a `=`, or stand in a script.
std::vector<std::string> models_named_by(ArmSpec& arm, const fs::path& directory) {
  static const Pattern part(R"([^\s='"]+)");
  std::vector<std::string> names;
  for (const std::string* text : texts_of(arm)) {
    std::vector<std::string> candidates{*text, text->substr(text->find('=') + 1)};
    std::ranges::transform(part.find_all(*text), std::back_inserter(candidates), &Pattern::Match::captured);
    std::ranges::copy_if(candidates, std::back_inserter(names), [&](const std::string& name) {
      return !name.empty() && !has(names, name) && is_model(directory / name);
    });
  }
  return names;
}

/// Replaces the name where it is a whole word of a text, and not part of a longer name.
void replace_name(ArmSpec& arm, const std::string& name, const fs::path& mirror) {
  const Pattern whole(R"((?<![^\s='"]))" + Pattern::literal(name) + R"((?![^\s'"]))");
  for (std::string* text : texts_of(arm)) {
    const std::vector<Pattern::Match> matches = whole.find_all(*text);
    for (const Pattern::Match& match : matches | std::views::reverse) {
      text->replace(match.begin, match.end - match.begin, mirror.string());
    }
  }
}

/// A draft model becomes the mirror too, so that speculation runs on it.
void replace_models(ArmSpec& arm, const MirrorPlace& place) {
  const std::vector<std::string> names = models_named_by(arm, place.directory);
  if (names.empty()) {
    throw Error("no model's file or folder stands in its command");
  }
  const fs::path own = place.directory / launch_setting(arm, {"-m", "--model"}).value_or(names[0]);
  const fs::path source = is_model(own) ? own : place.directory / names[0];
  if (model::read_metadata(source).only_embeds) {
    throw Error("its model only embeds");
  }
  const bool is_folder = fs::is_directory(source);
  const fs::path mirror = place.folder / (is_folder ? "mirror" : "mirror.gguf");
  (is_folder ? model::write_mirror_folder : model::write_mirror_gguf)(model::mirror_like(source), mirror);
  std::ranges::for_each(names, [&](const std::string& name) { replace_name(arm, name, mirror); });
  // A name that was not the file's is an alias, which the server still has, or the file's short name.
  arm.model = arm.model == mirror ? arm.model : "";
}

/// Engines that are written in Python read folders.
void fill_placeholder(ArmSpec& arm, const MirrorPlace& place) {
  static const Pattern reads_folders("(?i)mlx|vllm|sglang|transformers");
  const bool is_folder = reads_folders.is_in(join(arm.command, " ") + " " + arm.engine);
  const fs::path mirror = place.folder / (is_folder ? "mirror" : "mirror.gguf");
  (is_folder ? model::write_mirror_folder : model::write_mirror_gguf)(model::mirror_for_template({}), mirror);
  for (std::string& word : arm.command) {
    word = replace_all(word, k_model_placeholder, mirror.string());
  }
}

} // namespace

bool lacks_model(const ArmSpec& arm) {
  return has_placeholder(arm) || std::ranges::any_of(engine_kinds(), [&](const EngineKind* kind) {
           return kind->lacks_model != nullptr && kind->lacks_model(arm);
         });
}

ArmSpec on_mirror(ArmSpec arm, const MirrorPlace& place) {
  const auto loader = std::ranges::find_if(engine_kinds(), [&](const EngineKind* kind) {
    return (kind->lacks_model != nullptr && kind->lacks_model(arm)) ||
           (kind->finds_model_by_name != nullptr && kind->finds_model_by_name(arm));
  });
  if (has_placeholder(arm)) {
    fill_placeholder(arm, place);
  } else if (loader != engine_kinds().end()) {
    (*loader)->load_mirror(arm, place);
  } else {
    replace_models(arm, place);
  }
  for (const EngineKind* kind : engine_kinds()) {
    if (kind->adapt_to_mirror != nullptr) {
      kind->adapt_to_mirror(arm, place);
    }
  }
  return arm;
}

} // namespace assay::engine
