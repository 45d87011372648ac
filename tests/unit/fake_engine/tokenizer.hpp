#pragma once

// The fake model's tokenizer and chat template. The ids are the 256 bytes, the special tokens, then words.

#include "faults.hpp"
#include "protocol/prompt.hpp"

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace assay::fake {

/// The last one stands for a token that only a second file of the model adds.
constexpr std::array k_special_tokens{"<s>",        "</s>",     "</think>",      "<think>",
                                      "<|system|>", "<|user|>", "<|assistant|>", "<|tool|>"};
constexpr int k_bos = 256;
constexpr int k_eos = 257;
constexpr int k_end_of_reasoning = 258;
constexpr int k_first_word = k_bos + int{k_special_tokens.size()};
/// The model writes only the first so many words, unless it is forced.
constexpr int k_spoken_words = 32;

const std::string& text_of(int id);

/// The tokens of `text`, with no BOS. Whatever is no known word falls back to its bytes.
std::vector<int> encode(std::string_view text, const Faults& faults = {});

/// The tokens of a whole prompt.
std::vector<int> tokenize(std::string text, const Faults& faults = {});

std::string detokenize(const std::vector<int>& ids, const Faults& faults = {});

/// The prompt of a chat. If the model is to think, the prompt opens its reasoning.
std::string render(std::vector<Message> messages, bool thinks, const Faults& faults);

} // namespace assay::fake
