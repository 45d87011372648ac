#include "generate/prose.hpp"

#include "base/text.hpp"

namespace assay {

namespace {

std::vector<std::string> list(std::string_view words) {
  return split(words, ' ');
}

const auto k_people =
    list("doctor farmer teacher captain child driver student king artist judge nurse cook guard writer");
const auto k_verbs =
    list("found carried opened painted watched sold lost moved cleaned built measured left bought broke");
const auto k_adjectives =
    list("old small green heavy quiet broken bright empty narrow warm strange new dark wooden");
const auto k_things =
    list("box door boat letter table clock window book lamp map key basket wall chair stone bell "
         "coat wheel rope glass plate card ring flag");
const auto k_links = list("near behind under beside inside above");
const auto k_places =
    list("river market station garden bridge school harbor forest church kitchen tower field road hill");
const auto k_times = list("Later Then Yesterday Today Soon Meanwhile Once Finally");

std::string sentence(stats::Random& random) {
  std::string text = random.pick(k_times) + " the";
  for (const auto* slot : {&k_people, &k_verbs, &k_adjectives, &k_things, &k_links, &k_places}) {
    text += slot == &k_adjectives || slot == &k_places ? " the " : " ";
    text += random.pick(*slot);
  }
  return text + " .";
}

} // namespace

std::string random_words(stats::Random& random, int words) {
  std::vector<std::string> chosen;
  while (std::ssize(chosen) < words) {
    chosen.push_back(random.pick(chosen.size() % 2 == 0 ? k_things : k_places));
  }
  return join(chosen, " ");
}

std::string prose(stats::Random& random, int tokens) {
  std::vector<std::string> chosen = list(random_words(random) + " .");
  while (std::ssize(chosen) < tokens) {
    std::ranges::move(list(sentence(random)), std::back_inserter(chosen));
  }
  chosen.resize(static_cast<std::size_t>(tokens));
  return replace_all(join(chosen, " "), " .", ".");
}

} // namespace assay
