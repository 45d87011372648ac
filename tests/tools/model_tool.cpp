// Shows the tests what assay reads in a model's files.
//
//   model_tool tensor MODEL NAME     the decoded weights, as float64
//   model_tool tokenize MODEL FILE   the ids of each text of a JSON array
//   model_tool answer MODEL FILE     the answer to a reference::Question

#include "reference/cpu/cpu.hpp"
#include "reference/reference.hpp"

#include <iostream>

int main(int count, char** words) try {
  using namespace assay;
  const std::vector<std::string> arguments(words + 1, words + count);
  const fs::path path = arguments.at(1);
  if (arguments.at(0) == "tensor") {
    const model::Checkpoint checkpoint = model::open_checkpoint(path);
    const auto operations = reference::cpu_operations(reference::Precision::f32);
    const auto weights =
        operations->to_host(operations->decode(checkpoint.tensors.at(arguments.at(2)).matrix));
    std::cout << std::string_view(reinterpret_cast<const char*>(weights.data()),
                                  weights.size() * sizeof(double));
    return 0;
  }
  if (arguments.at(0) == "answer") {
    const auto question =
        from_json<reference::Question>(Json::parse(read_file_or_empty(arguments.at(2))).value());
    std::cout << to_json(reference::Reference(path).answer(question, {})).dump();
    return 0;
  }
  const model::Tokenizer tokenizer(fs::is_directory(path)
                                       ? model::vocabulary_of_folder(path)
                                       : model::vocabulary_of_gguf(model::open_checkpoint(path)));
  Json ids = Json::array();
  for (const Json& text : Json::parse(read_file_or_empty(arguments.at(2))).value().items()) {
    ids.push(tokenizer.encode(text.text()));
  }
  std::cout << ids.dump();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
