#include "features/profile/review.hpp"

#include "base/pattern.hpp"
#include "checks/profile/settings.hpp"
#include "checks/vision/image_tokens.hpp"

#include <cmath>
#include <set>

namespace assay::features {

namespace {

/// The tokens that open and close an image are counted with it.
constexpr double k_marker_tokens = 2;

std::set<std::string> names_in(const PinnedValues& a, const PinnedValues& b) {
  std::set<std::string> names;
  for (const PinnedValues* values : {&a, &b}) {
    std::ranges::transform(*values, std::inserter(names, names.end()),
                           [](const auto& entry) { return entry.first; });
  }
  return names;
}

Pinned value_in(const PinnedValues& values, const std::string& name) {
  const Pinned absent{.unobservable = "absent"};
  if (checks::is_setting(name)) {
    return checks::pinned_setting(values, name).value_or(absent);
  }
  return values.contains(name) ? values.at(name) : absent;
}

void diff_model(const std::string& model, const ModelProfile& from, const ModelProfile& to,
                ProfileDiff& diff) {
  for (const std::string& name : names_in(from.values, to.values)) {
    const Pinned a = value_in(from.values, name);
    const Pinned b = value_in(to.values, name);
    if (!a.is_measured() || !b.is_measured()) {
      diff.not_compared.push_back(fmt::format(
          "{} {}: {}", model, name, (a.carried + b.carried).empty() ? "not measured in both" : "carried"));
      continue;
    }
    ++diff.compared;
    const bool same = name == "canary" ? checks::canaries_agree(a.value, b.value)
                      : name.starts_with("score.")
                          ? std::abs(*a.value.number() - *b.value.number()) <= from.score_tolerance
                          : same_value(a.value, b.value, false);
    if (!same) {
      diff.moved.push_back({model, name, a.value, b.value});
    }
  }
}

class Linter {
public:
  explicit Linter(const ProfileFile& file) : m_file(file) {}

  std::vector<std::string> run() {
    for (const Profile& profile : m_file.profiles) {
      lint_profile(profile);
      lint_values(profile.pins);
      for (const auto& [name, model] : profile.models) {
        expect(!model.values.empty(), model.line, fmt::format("{} has no values", name));
        lint_values(model.values);
        lint_images(model);
      }
    }
    std::ranges::stable_sort(m_findings, {}, &std::pair<int, std::string>::first);
    std::vector<std::string> lines;
    lines.reserve(m_findings.size());
    for (const auto& [line, text] : m_findings) {
      lines.push_back(fmt::format("{}:{}: {}", m_file.path, line, text));
    }
    return lines;
  }

private:
  void expect(bool holds, int line, const std::string& otherwise) {
    if (!holds) {
      m_findings.emplace_back(line, otherwise);
    }
  }

  bool are_told_apart(const Profile& a, const Profile& b) const {
    return std::ranges::any_of(a.pins, [&](const auto& entry) {
      const Pinned other = value_in(b.pins, entry.first);
      return entry.second.unobservable.empty() && other.unobservable.empty() &&
             !same_value(entry.second.value, other.value, m_file.is_build(entry.first));
    });
  }

  void lint_profile(const Profile& profile) {
    expect(!profile.models.empty(), profile.line, profile.name + " has measured no model");
    expect(!profile.pins.empty(), profile.line,
           profile.name + " pins nothing, so any code could pass under its version");
    for (const Profile* earlier = m_file.profiles.data(); earlier != &profile; ++earlier) {
      const bool same_place = earlier->is_for(profile.platform, profile.engine) ||
                              profile.is_for(earlier->platform, earlier->engine);
      const bool overlap = earlier->version == profile.version ||
                           earlier->admits(replace_all(profile.version, "\\", "")) ||
                           profile.admits(replace_all(earlier->version, "\\", ""));
      expect(!same_place || !overlap || are_told_apart(*earlier, profile), profile.line,
             fmt::format("{} and {} admit one version, and no pin tells them apart", earlier->name,
                         profile.name));
    }
  }

  void lint_values(const PinnedValues& values) {
    static const Pattern digest(Pattern::whole("(?i)[0-9a-f]{64}"));
    static const Pattern unsound_build("(?i)-dirty$|^[0-9a-f]{1,6}$");
    for (const auto& [name, pinned] : values) {
      const bool is_hash =
          selects({"executable", "libraries", "digest", "manifest", "projector", "template"}, name);
      expect(!is_hash || pinned.value.is_null() || digest.is_in(pinned.value.text()), pinned.line,
             name + " is not a whole SHA-256");
      expect(!m_file.is_build(name) || !unsound_build.is_in(pinned.value.text()), pinned.line,
             name + " is dirty, or shorter than seven digits");
      expect(
          pinned.carried.empty() || std::ranges::count(m_file.profiles, pinned.carried, &Profile::name) > 0,
          pinned.line,
          fmt::format("{} is carried from {}, which is not in this file", name, in_quotes(pinned.carried)));
    }
  }

  /// Reads a bound in tokens from a load line such as "1048576 (custom value)".
  std::optional<double> bound_of(const ModelProfile& model, const char* name) {
    const Pinned pixels = value_in(model.values, name);
    const auto count =
        pixels.value.number() ? pixels.value.number() : parse_number(split(pixels.value.text(), ' ').front());
    const auto stride = value_in(model.values, "stride").value.number();
    if (!count || !(stride > 0)) {
      return std::nullopt;
    }
    const double tokens = *count / (*stride * *stride);
    expect(tokens == std::floor(tokens), pixels.line,
           fmt::format("{} is no multiple of the stride squared, {:g}", name, *stride * *stride));
    return tokens;
  }

  void lint_images(const ModelProfile& model) {
    bound_of(model, "image_min_pixels");
    const auto most = bound_of(model, "image_max_pixels");
    std::vector<double> rungs;
    for (const auto& [name, pinned] : model.values) {
      const auto tokens =
          selects({"ladder", "aspect", "budget"}, name) ? pinned.value.number() : std::nullopt;
      const std::string key = name.substr(name.find('.') + 1);
      if (!tokens) {
        continue;
      }
      expect(*tokens > 0, pinned.line, name + " is not above zero");
      if (name.starts_with("budget.")) {
        expect(*tokens - k_marker_tokens <= std::stod(key), pinned.line,
               name + " costs more than its budget, which the engine must be ignoring");
        continue;
      }
      expect(*tokens - k_marker_tokens <= most.value_or(*tokens), pinned.line,
             name + " is above what image_max_pixels allows");
      if (const auto [width, height] = *parse_image_size(key); name.starts_with("aspect.")) {
        expect(9 * width != 16 * height, pinned.line,
               name + " has the ladder's own shape, so it adds nothing");
      } else {
        rungs.push_back(*tokens);
      }
    }
    const Pinned scaling = value_in(model.values, "scaling");
    expect(rungs.size() < 2 || scaling.value.is_null() ||
               lower(scaling.value.text()) == checks::scaling_of(rungs),
           scaling.line, "scaling disagrees with the ladder");
    expect(rungs.empty() || value_in(model.values, "prefix").value.number() > 0, model.line,
           "a ladder needs a prefix above zero");
  }

  const ProfileFile& m_file;
  std::vector<std::pair<int, std::string>> m_findings;
};

} // namespace

ProfileDiff diff_profiles(const ProfileFile& file, const Profile& from, const Profile& to) {
  ProfileDiff diff;
  for (const std::string& name : names_in(from.pins, to.pins)) {
    const Json a = value_in(from.pins, name).value;
    const Json b = value_in(to.pins, name).value;
    if (!same_value(a, b, file.is_build(name))) {
      diff.moved_pins.push_back({"", name, a, b});
    }
  }
  for (const auto& [name, model] : from.models) {
    if (to.models.contains(name)) {
      diff_model(name, model, to.models.at(name), diff);
    } else {
      diff.not_compared.push_back(fmt::format("{}: only in {}", name, from.name));
    }
  }
  for (const auto& [name, model] : to.models) {
    if (!from.models.contains(name)) {
      diff.not_compared.push_back(fmt::format("{}: only in {}", name, to.name));
    }
  }
  return diff;
}

std::vector<std::string> lint_profiles(const ProfileFile& file) {
  return Linter(file).run();
}

} // namespace assay::features
