#include "base/hash.hpp"
#include "engines/identity/payload.hpp"
#include "engines/identity/pins.hpp"
#include "engines/ollama/files.hpp"
#include "engines/process/log.hpp"
#include "support.hpp"
#include "system/digests.hpp"
#include "system/procfs.hpp"

namespace assay::engine {

namespace {

using Words = std::vector<std::string>;

TEST(Identity, NamesLibrariesWithoutTheirVersions) {
  EXPECT_EQ(library_name("/a/libggml-cpu.so.0.12.0"), "libggml-cpu");
  EXPECT_EQ(library_name("/a/libggml-metal.0.9.4.dylib"), "libggml-metal");
  EXPECT_EQ(library_name("/a/mlx/core.cpython-312-darwin.so"), "mlx-core");
  EXPECT_TRUE(is_engine_library("/a/mlx/core.cpython-312-darwin.so"));
  EXPECT_FALSE(is_engine_library("/a/libllama-notes") || is_engine_library("/a/libc.so.6"));
}

TEST(Identity, FindsOllamasPayloadByItsRule) {
  const auto among = [](const Words& folders, bool macos) {
    return ollama::payload_folder_of("/o/bin/ollama", "/work", macos,
                                     [&](const fs::path& f) { return has(folders, f.string()); });
  };
  const Words both{"/o/bin/lib/ollama", "/o/lib/ollama"};
  EXPECT_EQ(among(both, true), "/o/bin/lib/ollama");
  EXPECT_EQ(among(both, false), "/o/lib/ollama");
  EXPECT_EQ(among({"/o/bin", "/work/dist/linux_amd64/lib/ollama"}, false),
            "/work/dist/linux_amd64/lib/ollama");
  EXPECT_EQ(among({"/o/bin", "/work/build/lib/ollama"}, true), "/o/bin");
  EXPECT_EQ(among({}, false), "/o/bin");
}

TEST(Identity, ReadsTheToolchainFromNames) {
  EXPECT_EQ(toolchain_named_by({"/l/libcublas.so.13.1.0.3", "/l/libcudart.so.13.0.48"}), "cuda-13.0");
  EXPECT_EQ(toolchain_named_by({"/l/librocblas.so.5.2.70204"}), "rocm-7.2.4");
  EXPECT_EQ(toolchain_named_by({"/l/librocblas.so.6"}), "");
  EXPECT_EQ(toolchain_named_by({"/l/libc.so.6"}), "none");
}

TEST(Identity, ABackEndThatIsOnlyMappedIsNotInUse) {
  host::ProcessView view{.mapped = {"/o/libggml-cuda.so", "/l/libcuda.so.1"}};
  EXPECT_EQ(devices_opened_by({view}), Words{"cpu"});
  const Words shipped{"libggml-cuda.so", "mlx_metal_v3/", "llama-server", "libggml-cpu-x64.so"};
  EXPECT_EQ(unexercised_payloads("/o", shipped, {view}, {"cpu"}),
            (Words{"libggml-cuda", "mlx_metal_v3", "llama-server"}));
  view.open = {"/dev/nvidia0"};
  view.executable = "/o/llama-server";
  EXPECT_EQ(unexercised_payloads("/o", shipped, {view}, devices_opened_by({view})), Words{"mlx_metal_v3"});
}

TEST(Identity, FindsTheContainerThatPublishesAPort) {
  const std::string listing =
      "a\ti:1\t0.0.0.0:11435->11434/tcp, [::]:11435->11434/tcp\n"
      "b\ti:2\t127.0.0.1:9000-9002->8000-8002/tcp\nc\ti:3\t\nd\ti:4\t10.0.0.5:7000->80/tcp\n";
  EXPECT_EQ(find_container(listing, "", 11435)->port, 11434);
  EXPECT_EQ(find_container(listing, "", 9001)->port, 8001);
  EXPECT_EQ(find_container(listing, "c", 8080)->port, 8080);
  EXPECT_FALSE(find_container(listing, "", 11434) || find_container(listing, "", 7000) ||
               find_container(listing, "a", 9001));
}

TEST(Procfs, AListenerOnAnotherInterfaceIsNotLoopbacks) {
  const auto sockets = host::procfs::sockets_on("0: 0100007F:1F90 00000000:0000 0A 0:0 0:0 0 0 0 11 1\n"
                                                "1: 0500000A:1F90 00000000:0000 0A 0:0 0:0 0 0 0 12 1\n"
                                                "2: 0100007F:1F90 0100007F:9C40 01 0:0 0:0 0 0 0 13 1\n"
                                                "3: 0100007F:9C40 0100007F:1F90 01 0:0 0:0 0 0 0 14 1\n",
                                                8080);
  EXPECT_EQ(sockets.listening, Words{"socket:[11]"});
  EXPECT_EQ(sockets.connections, 1);
}

TEST(Pins, KeepTheOrderInWhichRunsStoreThem) {
  std::vector<std::string> names;
  std::ranges::transform(shipped_pins(), std::back_inserter(names), &PinProbe::name);
  EXPECT_EQ(join(names, " "), "payload_build mlx_build mlx_build offloaded_layers cache_on_cpu "
                              "flash_attention image_budget_flag metal_tensor_host "
                              "metal_tensor_payload metal_tensor_fallback image_min_pixels image_max_pixels");
}

Reading shipped_pin(const std::string& name, const std::string& log, const std::string& model = "m") {
  const PinProbe& probe = *std::ranges::find(shipped_pins(), name, &PinProbe::name);
  return read_pin(probe, {.port = 11437}, {.engine = "ollama", .model = model}, {.text = log});
}

const std::string k_start = "msg=\"Listening on 127.0.0.1:11437 (version 0.34.0)\"\n";

std::string mlx_load(const std::string& model, const std::string& build) {
  return fmt::format("msg=\"starting mlx runner subprocess\" model={} port=1\n"
                     "msg=\"MLX engine initialized\" \"MLX version\"={} device=gpu\n",
                     model, build);
}

TEST(LogWindow, NeitherAnOldLineNorAnotherModelAnswers) {
  const std::string log =
      k_start + mlx_load("m", "old") + k_start + mlx_load("m:latest", "own") + mlx_load("m2", "other");
  EXPECT_EQ(shipped_pin("mlx_build", log).value, Json("own"));
  EXPECT_EQ(shipped_pin("mlx_build", log, "m2").value, Json("other"));
  EXPECT_FALSE(shipped_pin("mlx_build", log + k_start));
  EXPECT_FALSE(shipped_pin("mlx_build", log + "msg=\"Listening on 127.0.0.1:11435 (version 0.34.0)\"\n" +
                                            mlx_load("m", "x")));
}

TEST(LogWindow, AnAbsenceCountsOnlyAfterThisServersStart) {
  const std::string retry = "msg=\"retrying llama-server GPU discovery with Metal tensor API disabled\"\n";
  EXPECT_EQ(shipped_pin("metal_tensor_fallback", k_start + retry).value, Json(true));
  EXPECT_EQ(shipped_pin("metal_tensor_fallback", k_start + retry + k_start).value, Json(false));
  EXPECT_FALSE(shipped_pin("metal_tensor_fallback", "nothing"));
}

TEST(LogWindow, KeepsWhetherAPixelBoundIsCustom) {
  const std::string load =
      k_start + "msg=\"starting llama-server\" cmd=\"x --model y\" model=m\nload_hparams: patch_size: 16\n";
  EXPECT_EQ(
      shipped_pin("image_min_pixels", load + "load_hparams: image_min_pixels:   1048576 (custom value)\n")
          .value,
      Json("1048576 (custom value)"));
  EXPECT_EQ(shipped_pin("image_min_pixels", load).value, Json("none"));
}

TEST(LogWindow, NoticesRotation) {
  EXPECT_EQ(growth_of("a\nb\n", "a\nb\nc\n"), "c\n");
  EXPECT_EQ(growth_of("a\nb\n", "c\n"), std::nullopt);
}

TEST(Digests, AreKeptOnlyWhileTheStampHolds) {
  const TemporaryFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  const auto digest = [](std::string stamp, const char* content, bool changes_meanwhile = false) {
    return host::remembered_digest([&] { return stamp; },
                                   [&] {
                                     stamp += changes_meanwhile ? "'" : "";
                                     return sha256(content);
                                   });
  };
  EXPECT_EQ(digest("1", "a"), sha256("a"));
  EXPECT_EQ(digest("1", "b"), sha256("a"));
  EXPECT_EQ(digest("2", "b", true), sha256("b"));
  EXPECT_EQ(digest("2", "c"), sha256("c"));

  // The new contents have the same size and time of modification, within one tick of the clock.
  const test::TemporaryFile file("weights", std::string(2 << 20, 'a'));
  const auto time = fs::last_write_time(file.path);
  host::digest_of({file.path});
  write_file(file.path, std::string(2 << 20, 'b'));
  fs::last_write_time(file.path, time);
  EXPECT_EQ(host::digest_of({file.path}), sha256(std::string(2 << 20, 'b')));
  unsetenv("XDG_CACHE_HOME");
}

} // namespace

} // namespace assay::engine
