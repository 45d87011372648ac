#include "checks/vision/image_tokens.hpp"
#include "features/profile/review.hpp"
#include "features/profile/toml_edit.hpp"
#include "support.hpp"

namespace assay {

namespace {

ProfileFile profiles(const std::string& text) {
  return read_profiles(test::TemporaryFile("p.toml", text).path);
}

std::string profile(const std::string& name, const std::string& build, const std::string& values) {
  return fmt::format(
      "[profiles.{0}]\nplatform = 'p'\nversion = '1'\npins.mlx_build = '{1}'\n[profiles.{0}.models.m]\n{2}\n",
      name, build, values);
}

TEST(Profiles, BuildsMatchOnSevenDigitsOfACleanCommit) {
  EXPECT_TRUE(same_value("d9add9d1", "0.32.2-61-gd9add9d", true));
  EXPECT_FALSE(same_value("d9add9", "0.32.2-61-gd9add9d", true));
  EXPECT_FALSE(same_value("d9add9d1", "0.32.2-61-gd9add9d-dirty", true));
  EXPECT_FALSE(same_value("d9add9d1", "0.32.2", true));
  EXPECT_FALSE(same_value("d9add9d1", "d9add9d", false));
}

TEST(Profiles, MistakesAreRefusedWithTheirLine) {
  EXPECT_TRUE(test::refuses([] { profiles(profile("a", "1", "prefx = 1")); },
                            R"(:6: profiles.a.models.m.prefx: unknown key; did you mean "prefix"?)"));
  EXPECT_TRUE(test::refuses([] { profiles(profile("a", "1", "prefix = {value = 1, carried = 'b'}")); },
                            R"(needs "why")"));
  EXPECT_TRUE(test::refuses([] { profiles(profile("a", "1", "ladder.99999x1 = 1")); }, "at most 8192"));
}

TEST(Profiles, LintFindsEachInconsistency) {
  const std::string sound = "prefix = 13\nstride = 32\nimage_max_pixels = '4194304'\nscaling = "
                            "'dynamic'\nladder = {256x144 = 68, 512x288 = 146}\n";
  const auto lint = [](const std::string& text) {
    return join(features::lint_profiles(profiles(text)), "\n");
  };
  EXPECT_EQ(lint(profile("a", "1234567", sound) + profile("b", "7654321", sound)), "");
  for (const auto& [text, finding] : std::vector<std::pair<std::string, std::string>>{
           {profile("a", "1234567", sound) + profile("b", "12345678", sound), "no pin tells them apart"},
           {profile("a", "12345", sound), "shorter than seven"},
           {profile("a", "1234567", replace_all(sound, "dynamic", "flat")), ":9: scaling disagrees"},
           {profile("a", "1234567", replace_all(sound, "= 32", "= 48")), "no multiple of the stride"},
           {profile("a", "1234567", replace_all(sound, "13", "-554")), "prefix above zero"},
           {profile("a", "1234567", sound + "aspect.1024x576 = 578"), "adds nothing"},
           {profile("a", "1234567", sound + "aspect.768x768 = 5000"), "above what image_max_pixels allows"},
           {profile("a", "1234567", sound + "budget.3328 = 3390"), "more than its budget"},
           {profile("a", "1234567", "prefix = {value = 1, carried = 'z', why = 'w'}"), "not in this file"}}) {
    EXPECT_TRUE(contains(lint(text), finding)) << finding << ": " << lint(text);
  }
}

TEST(Profiles, DiffCountsOnlyWhatBothMeasured) {
  const ProfileFile file =
      profiles(profile("a", "1234567", "prefix = 13\nstride = 32\nladder.256x144 = 68") +
               profile("b", "7654321",
                       "prefix = 13\nstride = {value = 32, carried = 'a', why = 'w'}\nladder.256x144 = 69"));
  const features::ProfileDiff diff = features::diff_profiles(file, file.named("a"), file.named("B"));
  EXPECT_EQ(diff.compared, 2);
  ASSERT_EQ(diff.moved.size(), 1);
  EXPECT_EQ(diff.moved[0].name, "ladder.256x144");
  EXPECT_EQ(diff.not_compared, std::vector<std::string>{"m stride: carried"});
}

TEST(Ladder, EachMissHasItsDiagnosis) {
  const auto diagnose = [](std::array<int, 3> then, std::array<int, 3> now) {
    PinnedValues expected;
    Readings seen;
    const std::array names{"ladder.256x144", "ladder.1024x576", "ladder.3072x1728"};
    for (std::size_t i = 0; i < names.size(); ++i) {
      expected[names.at(i)].value = then.at(i);
      seen[names.at(i)].value = now.at(i);
    }
    return checks::diagnose_image_tokens(expected, seen, names[0]).cause;
  };
  EXPECT_TRUE(contains(diagnose({68, 578, 5186}, {266, 266, 266}), "dynamic resolution is lost"));
  EXPECT_TRUE(contains(diagnose({1102, 1102, 1102}, {20, 270, 1102}), "fill the budget"));
  EXPECT_TRUE(contains(diagnose({68, 578, 5186}, {67, 577, 5185}), "off by -1"));
  EXPECT_TRUE(contains(diagnose({68, 578, 5186}, {68, 578, 4082}), "Only large images"));
  EXPECT_TRUE(contains(diagnose({68, 578, 5186}, {1034, 1034, 5186}), "Only small images"));
  EXPECT_TRUE(contains(diagnose({68, 578, 5186}, {68, 578, 5186}), "other shapes"));
}

std::string after_setting(const std::string& text, const features::TomlEditor::Path& table,
                          const std::string& key) {
  const test::TemporaryFile file("p.toml", text);
  features::TomlEditor editor(file.path, "");
  editor.set(table, key, 7);
  editor.save();
  return read_file_or_empty(file.path);
}

TEST(TomlEditor, TouchesOnlyTheValue) {
  EXPECT_EQ(after_setting("[a]\n'é' = [\n 1, # x\n] # why\n", {"a"}, "é"), "[a]\n'é' = 7 # why\n");
  EXPECT_EQ(after_setting("\xef\xbb\xbf[a]\r\nB = 1", {"a"}, "b"), "\xef\xbb\xbf[a]\r\nB = 7\r\n");
  EXPECT_EQ(after_setting("[a]\nb = 1\n\n# c\n[a.c]\n", {"a"}, "d"), "[a]\nb = 1\nd = 7\n\n# c\n[a.c]\n");
  EXPECT_EQ(after_setting("a = {b = 1}\n", {"a"}, "d"), "a = { d = 7,b = 1}\n");
  EXPECT_EQ(after_setting("a.b = 1 # x\n", {"a"}, "d"), "a.b = 1 # x\na.d = 7\n");
  EXPECT_EQ(after_setting("# only\n", {"a", "m.gguf"}, "d"), "# only\n\n[a.\"m.gguf\"]\nd = 7\n");
}

} // namespace

} // namespace assay
