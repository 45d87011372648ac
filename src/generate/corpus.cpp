#include "generate/corpus.hpp"

#include "generate/prose.hpp"

namespace assay {

namespace {

Prompt raw(std::string text) {
  return {std::move(text)};
}

Prompt chat(std::string text) {
  return chat_prompt(std::move(text));
}

/// Returns text of any length, so that one prompt can span more than a micro-batch of 512 tokens.
std::string chronicle(int tokens) {
  stats::Random random(0, "chronicle");
  return prose(random, tokens) +
         "\n\nLooking back over these events, the one thing that everybody agreed on was";
}

std::vector<Prompt> write_corpus() {
  return {
      raw("The ferry left the harbour an hour late, and by the time it reached"),
      chat("Why does bread rise? Answer for a curious child."),
      raw("In the old observatory on the hill there is a brass telescope that nobody has used for years. The "
          "caretaker oils its gears every spring, writes the date in a green ledger, and locks the dome "
          "again. Last "
          "winter a student from the valley asked whether she might look through it, and after some "
          "hesitation he "
          "agreed. What she saw was"),
      raw("def merge(left, right):\n    \"\"\"Merge two sorted lists.\"\"\"\n    out = []\n    while"),
      chat("Here is a note from a neighbour: \"The water will be off on Thursday from nine until two, "
           "because the "
           "pipe under the car park is being replaced. Please move your bicycle from the cellar before then, "
           "and "
           "tell the couple on the third floor, who are away.\" What should I do, and in which order?"),
      raw("Le train de nuit est parti avec du retard, mais les voyageurs"),
      raw("Stock count, 3 March\nshelf A: 148 bolts, 62 nuts, 17 washers\nshelf B: 9 bolts, 305 nuts, 44 "
          "washers\n"
          "shelf C: 71 bolts, 28 nuts, 190 washers\nshelf D: 0 bolts, 13 nuts, 256 washers\nThe count on 3 "
          "February "
          "had found 412 bolts in all, so the foreman wanted to know where they had gone. His report "
          "begins:"),
      chat("Write a shell command that counts the lines in every .c file, and explain it."),

      raw("A baker sells 14 loaves on Monday and 23 on Tuesday. To find how many"),
      chat("Explica en dos frases por qué el mar es salado."),
      raw(chronicle(520)),
      raw("Вечером над рекой поднялся туман, и"),
      {.messages = {{"system", "You are a patient gardener."},
                    {"user", "My tomato leaves are turning yellow."},
                    {"assistant", "Are they the lower leaves or the new ones at the top?"},
                    {"user", "The lower ones. What now?"}}},
      raw("// A fixed-size ring buffer. push() overwrites the oldest element when the buffer is full.\n"
          "template <typename T, size_t N>\nclass Ring {\n  std::array<T, N> items;\n  size_t first = 0;\n"
          "  size_t count = 0;\n\npublic:\n  bool empty() const { return count == 0; }\n"
          "  bool full() const { return count == N; }\n\n  void push("),
      chat("A tank holds 240 litres and leaks 7.5 litres an hour. When is it half empty?"),
      raw("山の上の小さな村では、毎朝 (every morning) the people"),

      raw("Nobody on the committee had read the report, which is why"),
      chat("Suggest a name for a bookshop beside a lighthouse, and say why."),
      raw("Glaciers move because ice under enough weight stops behaving like a solid. The upper forty metres "
          "or so "
          "stay brittle and crack into crevasses, while the ice beneath them creeps like very stiff dough. "
          "Where "
          "meltwater reaches the bed, the whole mass can also slide. Surveyors who plant a row of stakes "
          "across one "
          "find, a year later, that"),
      raw("SELECT customer, SUM(total) AS spent\nFROM orders\nWHERE"),
      chat("Review this function and name one way in which it can go wrong:\n\ndef average_gap(times):\n"
           "    times.sort()\n    gaps = [b - a for a, b in zip(times, times[1:])]\n    return sum(gaps) / "
           "len(gaps)"
           "\n\nIt is called once a minute with the arrival times of all the requests that a server saw in "
           "that minute."),
      raw("Am Sonntag gingen wir über die alte Brücke, weil"),
      raw("Minutes of the allotment society. Present: nine members. The treasurer reported a balance of "
          "1,284.50 "
          "after paying 310 for the new gate and 42.75 for padlocks. Plot 17 has been vacant since June, and "
          "four "
          "people are waiting. A long discussion about hosepipes followed, at the end of which the chair "
          "proposed"),
      chat("What is the difference between weather and climate?"),

      raw("The first five odd squares are 1, 9, 25, 49 and 81. One surprising fact about them is"),
      chat("Traduis en anglais : « Il pleuvait, alors nous sommes restés à la bibliothèque. »"),
      raw(chronicle(250)),
      raw("Η θάλασσα ήταν ήσυχη. In English this means"),
      {.messages = {{"user", "I have eggs, rice and half an onion."},
                    {"assistant", "That is enough for fried rice."},
                    {"user", "I have no oil. Is there another way?"}}},
      raw("{\n  \"name\": \"weather-station\",\n  \"interval_seconds\": 30,\n  \"sensors\": [\n"
          "    {\"kind\": \"temperature\", \"pin\": 4, \"unit\": \"celsius\"},\n"
          "    {\"kind\": \"humidity\", \"pin\": 17, \"unit\": \"percent\"}\n  ],\n"
          "  \"upload\": {\"retries\": 3, \"compress\": true}\n}\n\nThis configuration file tells the "
          "program to"),
      chat("Put these in order of size and explain: 0.3, 1/4, 28%."),
      raw("مرحبا means hello, and 你好 does too. When learning a new script, it helps to"),

      raw("She had promised to return the violin by Friday, but"),
      chat("Give me a tip for remembering people's names."),
      raw("Dear Sir or Madam,\n\nOn the ninth of this month I bought a kettle from your shop in the high "
          "street. It "
          "worked well for three days. On the fourth it began to switch itself on at night, and on the sixth "
          "it "
          "would no longer switch off. Your assistant told me that this was normal for the model. I am "
          "writing "
          "because"),
      raw("fn longest_word(text: &str) -> Option<&str> {\n   "),
      chat("Summarise this in one sentence: The town built its first library in a disused grain store. For "
           "thirty "
           "years it had no heating, and readers kept their coats on. When a new building was at last "
           "offered, the "
           "members voted against it, and spent the money on a stove and four thousand books."),
      raw("Il mercato apre alle sette, e di solito"),
      raw("Race results\n1. Number 42, 1:58:07\n2. Number 7, 1:58:31\n3. Number 113, 2:01:55\n4. Number 86, "
          "2:04:12\n"
          "5. Number 29, 2:04:13\n6. Number 154, 2:09:40\nOf the 212 runners who started, 187 finished. The "
          "heat was "
          "the worst in the history of the race, and the organisers said afterwards that next year they "
          "would"),
      chat("How does a bicycle stay upright?"),

      raw("If a recipe for 4 people needs 350 g of flour, then for 6 people"),
      chat("Schreib einen kurzen Satz über den Herbst."),
      raw(chronicle(120)),
      raw("नमस्ते is a greeting, and 안녕하세요 is another. Travellers often find that"),
      {.messages = {{"system", "Answer as a ship's engineer would."},
                    {"user", "Why is the engine room so loud?"}}},
      raw("#!/bin/sh\n# Copies yesterday's logs to the archive, and removes those older than thirty "
          "days.\nset -eu\n\n"
          "source_dir=/var/log/shop\narchive_dir=/srv/archive\nday=$(date -d yesterday +%F)\n\n"
          "if [ ! -d \"$archive_dir\" ]; then\n  echo \"no archive at $archive_dir\" >&2\n  exit "
          "1\nfi\n\nfor"),
      chat("Is 391 a prime number? Show how you would check."),
      raw("The trouble with maps of the desert is that"),
  };
}

} // namespace

const std::vector<Prompt>& parity_corpus() {
  static const std::vector<Prompt> corpus = write_corpus();
  return corpus;
}

} // namespace assay
