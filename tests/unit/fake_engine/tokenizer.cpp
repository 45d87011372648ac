#include "tokenizer.hpp"

#include "base/utf8.hpp"
#include "generate/prose.hpp"

#include <algorithm>
#include <cctype>
#include <unordered_map>

namespace assay::fake {

namespace {

constexpr const char* k_common_words =
    "and the well was with from over when they said rain wind salt ship light night morning water fire north "
    "south bread song snow again slowly never always there here home away secret number is Again as";

struct Vocabulary {
  std::vector<std::string> texts;
  std::unordered_map<std::string, int> ids;

  Vocabulary() {
    for (int byte = 0; byte < k_bos; ++byte) {
      add(std::string(1, static_cast<char>(byte)));
    }
    for (const char* special : k_special_tokens) {
      add(special);
    }
    // It knows the words of assay's prose, as real tokenizers do.
    stats::Random random(0, "vocabulary");
    const auto words = split(k_common_words + (" " + replace_all(prose(random, 4000), ".", "")), ' ');
    for (const char* space : {" ", ""}) {
      for (const std::string& word : words) {
        add(space + word);
      }
    }
  }

  void add(const std::string& text) {
    if (ids.emplace(text, static_cast<int>(texts.size())).second) {
      texts.push_back(text);
    }
  }
};

const Vocabulary& vocabulary() {
  static const Vocabulary all;
  return all;
}

int first_token(std::string_view text, const Faults& faults) {
  if (text[0] == '<' && !faults[Fault::special_tokens_as_text]) {
    for (int id = k_bos; id < k_first_word - (faults[Fault::added_token_unknown] ? 1 : 0); ++id) {
      if (text.starts_with(text_of(id))) {
        return id;
      }
    }
  }
  const auto end = std::find_if(text.begin() + (text[0] == ' ' ? 1 : 0), text.end(),
                                [](unsigned char c) { return std::isalpha(c) == 0; });
  const auto word = vocabulary().ids.find(std::string(text.begin(), end));
  return word == vocabulary().ids.end() ? static_cast<unsigned char>(text[0]) : word->second;
}

} // namespace

const std::string& text_of(int id) {
  return vocabulary().texts.at(id);
}

std::vector<int> encode(std::string_view text, const Faults& faults) {
  const std::size_t block = faults[Fault::tokenizes_in_blocks] ? 1000 : text.size();
  std::vector<int> ids;
  for (std::size_t at = 0; at < text.size(); at += text_of(ids.back()).size()) {
    ids.push_back(first_token(text.substr(at, block - (at % block)), faults));
  }
  return ids;
}

std::vector<int> tokenize(std::string text, const Faults& faults) {
  if (faults[Fault::tilde_as_space]) {
    std::ranges::replace(text, '~', ' ');
  }
  std::vector<int> ids = encode(text, faults);
  ids.insert(ids.begin(), faults[Fault::two_bos] ? 2 : 1, k_bos);
  return ids;
}

std::string detokenize(const std::vector<int>& ids, const Faults& faults) {
  std::string text;
  for (const int id : ids) {
    text += id == k_bos ? "" : text_of(id);
  }
  return faults[Fault::detokenizer_tidies_spaces] ? replace_all(text, " ,", ",") : text;
}

std::string render(std::vector<Message> messages, bool thinks, const Faults& faults) {
  if (faults[Fault::keeps_nine_messages] && messages.size() > 9) {
    messages.erase(messages.begin(), messages.end() - 9);
  }
  std::string prompt;
  for (const Message& message : messages) {
    prompt += "<|" + message.role + "|>\n";
    prompt += faults[Fault::decomposes_chats] ? normal_form(message.content, false, false) : message.content;
    prompt += "</s>\n";
  }
  return prompt + "<|assistant|>\n" + (thinks ? "<think>" : "");
}

} // namespace assay::fake
