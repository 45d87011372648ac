# Every library and its minimum version. environment.yml pins the versions that are tested.

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})

# A package of Boost's headers alone has no CMake files, so CMake's own module must find it.
if(POLICY CMP0167)
  cmake_policy(SET CMP0167 OLD)
endif()
find_package(Boost 1.80 REQUIRED)
find_package(CLI11 2.6 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(fmt 10 REQUIRED)
find_package(Freetype 2.10 REQUIRED)
find_package(hwy 1.2 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)

find_package(PCRE2 10.42 REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(SQLiteCpp 3.3 REQUIRED)
find_package(TBB 2021 CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(utf8proc 2.8 REQUIRED)
find_package(zstd 1.5 REQUIRED)

if(ASSAY_BLAS)
  if(APPLE AND NOT DEFINED BLA_VENDOR)
    set(BLA_VENDOR Apple)
  endif()
  find_package(BLAS REQUIRED)
endif()

# The font of the images that assay draws. It is compiled in.
find_file(ASSAY_FONT DejaVuSans.ttf PATH_SUFFIXES fonts share/fonts/truetype/dejavu share/fonts/TTF REQUIRED)

if(ASSAY_TESTS)
  find_package(GTest 1.14 REQUIRED)
endif()
