#pragma once

// The mirror is a tiny model with hand-set weights. Each token that it generates is the one `k_mirror_window`
// places before it, so a prompt decides exactly what it says. docs/mirror.md describes it.

#include "base/file.hpp"
#include "base/record.hpp"

namespace assay::model {

constexpr int k_mirror_window = 512;
constexpr int k_mirror_context = 8192;

/// A marker is a token that gives a chat its structure, such as `<|im_end|>` or `<tool_call>`.
struct Marker {
  std::string text;
  bool is_control = false; ///< Engines leave it out of the text that they decode.
};
ASSAY_RECORD(Marker, text, is_control)

/// Describes a mirror's vocabulary. The model's file holds this record, which is how assay knows a mirror.
struct Mirror {
  std::vector<Marker> markers;
  /// These tokens of several bytes can be said, though no prompt is split into them.
  std::vector<std::string> pieces;
  std::string bos;
  bool adds_bos = false;
  std::string eos;
  std::vector<std::string> other_ends; ///< These markers end a reply too.
};
ASSAY_RECORD(Mirror, markers, pieces, bos, adds_bos, eos, other_ends)

/// A GGUF's header and a folder's config.json hold the `Mirror` under this key.
constexpr const char* k_mirror_key = "assay.mirror";

/// Holds all that a mirror is written from.
struct MirrorDesign {
  Mirror mirror;
  std::string chat_template;
};

/// Returns a mirror with the markers that the template uses. An empty template stands for assay's own, which
/// has tools and reasoning.
MirrorDesign mirror_for_template(std::string chat_template);

/// Returns a mirror with the special tokens and template of a GGUF file or a model's folder, and some of its
/// vocabulary. A template that is given replaces the model's. It reads no weights. Throws UsageError.
MirrorDesign mirror_like(const fs::path& model, const std::string& chat_template = {});

/// Both throw Error.
void write_mirror_gguf(const MirrorDesign& design, const fs::path& file);
void write_mirror_folder(const MirrorDesign& design, const fs::path& folder);

} // namespace assay::model
