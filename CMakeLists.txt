cmake_minimum_required(VERSION 3.25)
project(assay VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

option(ASSAY_TESTS "Build the unit tests" OFF)
option(ASSAY_BLAS "Use a BLAS for the reference's matrix products; on macOS it is Accelerate" ${APPLE})

# Designated initializers leave out the fields that keep their defaults.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>")
# A verdict is recomputed on other processors, so its arithmetic must round alike on all of them.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

include(cmake/Dependencies.cmake)
include(cmake/Edition.cmake)
include(cmake/Embed.cmake)
include(cmake/Layers.cmake)
add_subdirectory(src)

if(ASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests/tools)
  add_subdirectory(tests/unit)
  if(LINUX)
    add_subdirectory(bench)
  endif()
endif()
