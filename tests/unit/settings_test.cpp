#include "checks/profile/devices.hpp"
#include "checks/profile/settings.hpp"
#include "engines/identity/settings.hpp"
#include "support.hpp"

namespace assay {

namespace {

std::string settings_of(const std::string& command, const Environment& environment = {}) {
  return engine::launch_settings(split(command, ' '), environment).dump();
}

TEST(Settings, HaveOneNameInEverySpellingAndAFlagOutranksAVariable) {
  const std::string expected = R"({"cache_type_k":"q8_0","gpu_layers":"-1"})";
  EXPECT_EQ(settings_of("server -ctk q8_0 -ngl -1 --port 80 -m a.gguf --slots"), expected);
  EXPECT_EQ(
      settings_of("server --cache_type_k=q8_0",
                  {{"LLAMA_ARG_N_GPU_LAYERS", "-1"}, {"LLAMA_ARG_CACHE_TYPE_K", "f16"}, {"HOME", "/a"}}),
      expected);
}

TEST(Settings, AnUnknownValueIsToldApartWithoutBeingShown) {
  const std::string shown =
      settings_of("server --api-key -MARK --hf-token=MARK --new MARK --pin 123456789012",
                  {{"LLAMA_API_KEY", "MARK"}, {"OLLAMA_NEW", "MARK"}, {"VLLM_NEW", "MARK"}});
  EXPECT_FALSE(contains(lower(shown), "mark") || contains(shown, "123456789012")) << shown;
  EXPECT_NE(settings_of("server --lora /a/one.gguf"), settings_of("server --lora /a/two.gguf"));
  EXPECT_EQ(settings_of("server --lora /a/one.gguf"), settings_of("server --lora /b/one.gguf"));
}

TEST(Settings, WhatCannotBeSeenIsNotTakenForTheDefault) {
  const PinnedValues pinned{{"settings.context", {.value = 2048}}, {"settings.others", {.value = "default"}}};
  Facts facts;
  facts.identity.readings["settings"] = engine::read_settings({.absent = "it is remote"}, {.context = 2048});
  const Rows rows = checks::compare_settings(pinned, facts);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].status, Status::pass);
  EXPECT_EQ(rows[1].reason, "unverified");
}

TEST(Devices, AnOpenGpuPassesOnlyWithACountOfItsLayers) {
  const auto status = [](const char* device, const Json& count) {
    const Facts facts{.engine = "llama-server",
                      .identity = {.devices = {device}, .readings = {{"offloaded_layers", {count}}}}};
    return checks::without_unproven_gpu({.case_name = "devices"}, facts).status;
  };
  EXPECT_EQ(status("cuda", {}), Status::skip);
  EXPECT_EQ(status("cuda", "31/31"), Status::pass);
  EXPECT_EQ(status("cpu", {}), Status::pass);
}

} // namespace

} // namespace assay
