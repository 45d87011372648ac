#include "features/publish/publish.hpp"

#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/mapping.hpp"
#include "base/version.hpp"
#include "features/publish/collection.hpp"
#include "features/publish/documents.hpp"
#include "features/publish/verify.hpp"
#include "features/run/reports.hpp"

#include <unistd.h>

namespace assay::publication {
namespace {

/// Writes to a folder beside the target, and renames it only when everything is written.
class Stage {
public:
  explicit Stage(const fs::path& target)
      : m_target(fs::absolute(target / "").lexically_normal().parent_path()) {
    if (fs::exists(m_target) && !(fs::is_directory(m_target) && fs::is_empty(m_target))) {
      throw UsageError("{}: something is there already; choose a new folder", target.string());
    }
    m_folder = unused_path(m_target.parent_path(),
                           fmt::format(".{}.{}", m_target.filename().string(), getpid()), ".part");
    std::error_code failure;
    if (!fs::create_directories(m_folder, failure)) {
      throw UsageError("{}: cannot make it: {}", target.string(), failure.message());
    }
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() {
    std::error_code ignored;
    fs::remove_all(m_folder, ignored);
  }

  const fs::path& folder() const { return m_folder; }

  Sink sink() {
    return [this](const std::string& path, std::string_view content, const std::string& original) {
      throw_if_interrupted();
      write_file(m_folder / path, content);
      manifest.files.push_back({path, std::ssize(content), sha256(content), original});
    };
  }

  void write_manifest(const Choices& choices) {
    manifest.signer = choices.key ? choices.key->public_pem() : "";
    manifest.regenerate += choices.key ? " --sign KEY" : "";
    std::ranges::sort(manifest.files, {}, &ListedFile::path);
    const std::string text = to_json(manifest).dump(1) + "\n";
    write_file(m_folder / k_manifest, text);
    if (choices.key) {
      write_file(m_folder / k_signature, choices.key->sign(text));
    }
  }

  void open() { fs::rename(m_folder, m_target); }

  Manifest manifest{.format = k_format,
                    .assay_version = std::string(version()),
                    .edition = std::string(own_edition()),
                    .check = "assay verify DIR"};

private:
  fs::path m_target;
  fs::path m_folder;
};

/// Lists the files that hold observations, and leaves out reports and workspaces.
void list_originals(const fs::path& run, const fs::path& within, Redactor& redact,
                    std::vector<ListedFile>& files) {
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(run / within), {})) {
    const fs::path name = path.filename();
    if (fs::is_directory(fs::symlink_status(path)) && name != "workspace" && name != "items" &&
        !name.string().starts_with('.') && !is_publication(path)) {
      list_originals(run, within / name, redact, files);
    } else if (fs::is_regular_file(path) &&
               has(std::array{".sqlite", ".log", ".json", ".toml"}, name.extension())) {
      const Mapping content(path);
      files.push_back(
          {redact((within / name).string()), std::ssize(content.bytes()), sha256(content.bytes())});
    }
  }
}

void scan(const fs::path& folder, const Redactor& redactor) {
  for (const std::string& path : entries_in(folder)) {
    const Mapping file(folder / path);
    if (const auto found = path == k_signature
                               ? std::nullopt
                               : redactor.leftover_in(file.bytes(), path.ends_with(".html"))) {
      throw Error("nothing was published: {} is left in {}, line {}{}", found->kind, path,
                  1 + std::ranges::count(file.bytes().substr(0, found->offset), '\n'),
                  found->name.empty() ? ""
                                      : fmt::format("; if {} is an ordinary word, give --keep {}",
                                                    in_quotes(found->name), found->name));
    }
  }
}

} // namespace

Manifest publish(const fs::path& run, const fs::path& target, const Choices& choices) {
  // The lock keeps a run that is still going from changing meanwhile.
  const Store locked(run, Store::Access::write);
  Stage stage(target);
  RunData data = read_run(run);
  const report::Verdict verdict = features::report_of_run(data).verdict;
  Redactor redactor(data, current_environment(), choices.redact, choices.keep);
  write_evidence(std::move(data), redactor, choices.transcripts, stage.sink());

  // The rest is made of the staged evidence, just as `verify` will make it.
  PublishedFiles staged(stage.folder(), stage.manifest.files);
  const RunData shown = read_evidence(std::ref(staged)).data;
  const report::Report report = features::report_of_run(shown);
  if (report.verdict != verdict) {
    throw Error("nothing was published: removing names changed the verdict; give --keep for a name that is "
                "an ordinary word");
  }
  write_documents(shown, report, stage.sink());

  stage.manifest.verdict = name_of(verdict);
  stage.manifest.counts = counts_of(shown, report);
  stage.manifest.regenerate =
      fmt::format("assay publish RUN DIR{}{}{}", choices.transcripts ? " --transcripts" : "",
                  choices.redact.empty() ? "" : " --redact TEXT", choices.keep.empty() ? "" : " --keep NAME");
  list_originals(run, "", redactor, stage.manifest.originals);
  stage.write_manifest(choices);
  scan(stage.folder(), redactor);
  stage.open();
  return stage.manifest;
}

Manifest combine(const std::vector<std::string>& publications, const fs::path& target,
                 const Choices& choices) {
  Stage stage(target);
  std::vector<std::string>& members = stage.manifest.members;
  for (const std::string& source : publications) {
    const Verification checked = verify(source, std::nullopt);
    if (const auto fault = std::ranges::find(checked.rows, Status::fail, &Row::status);
        fault != checked.rows.end()) {
      throw UsageError("{}: it does not verify: {}: {}", source, fault->case_name, fault->summary);
    }
    const std::string name = slug(fs::canonical(source).filename().string());
    if (has(members, name) || !checked.manifest.members.empty()) {
      throw UsageError("{}: {}", source,
                       has(members, name) ? "another publication has this name"
                                          : "it is a combination; name its publications");
    }
    members.push_back(name);
    for (const std::string& path : entries_in(source)) {
      stage.sink()(fmt::format("{}/{}", name, path), Mapping(fs::path(source) / path).bytes(), "");
    }
  }
  write_collection(stage.folder(), members, stage.sink());
  stage.manifest.regenerate = "assay publish PUBLICATION... DIR";
  stage.write_manifest(choices);
  stage.open();
  return stage.manifest;
}

} // namespace assay::publication
