if(APPLE)
  set(other_platform "/linux\\.cpp$")
else()
  set(other_platform "/macos\\.cpp$")
endif()

assay_layer(util LIBRARIES CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::Crypto
            PCRE2::8BIT utf8proc::utf8proc zstd::libzstd_shared)
target_link_libraries(assay_util PUBLIC Boost::headers)
assay_layer(stats LIBRARIES Boost::headers)
assay_layer(gate LIBRARIES ${CMAKE_DL_LIBS} EXCLUDE ${other_platform})
# Its objects also make the C library, which must link nothing heavy, so toml++ is used as headers alone.
target_include_directories(assay_gate SYSTEM PRIVATE
                           $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(assay_gate PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON OUTPUT_NAME assay_gate_layer)
add_library(assay_gate_c SHARED $<TARGET_OBJECTS:assay_gate>)
target_link_libraries(assay_gate_c PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(assay_gate_c PROPERTIES OUTPUT_NAME assay_gate SOVERSION 1 LINKER_LANGUAGE CXX
                      PUBLIC_HEADER gate/assay_gate.h)
assay_layer(host USES util gate LIBRARIES Threads::Threads EXCLUDE ${other_platform})
assay_layer(model USES util)
assay_layer(reference USES model LIBRARIES hwy::hwy TBB::tbb ${CMAKE_DL_LIBS})
# Whatever the build's type, the kernels need their loops made vectors.
set_source_files_properties(reference/cpu/cpu.cpp PROPERTIES COMPILE_OPTIONS
                            "-O3;-fopenmp-simd;-fno-math-errno;-fno-trapping-math;-U_GLIBCXX_ASSERTIONS;$<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>")
assay_layer(image USES util LIBRARIES Freetype::Freetype PNG::PNG)
assay_embed(image k_font ${ASSAY_FONT})
assay_layer(plan USES gate image reference stats LIBRARIES tomlplusplus::tomlplusplus)
assay_embed(plan k_plan_schema ${PROJECT_SOURCE_DIR}/schema/plan.schema.json)
assay_embed(plan k_shipped_pins ${PROJECT_SOURCE_DIR}/data/pins.toml)
foreach(suite core productivity developer complex-work)
  string(REPLACE - _ name ${suite})
  assay_embed(plan k_${name}_suite ${PROJECT_SOURCE_DIR}/suites/${suite}.toml)
endforeach()
assay_layer(evidence USES plan LIBRARIES SQLiteCpp)
assay_layer(checks USES evidence stats)
assay_layer(engine USES evidence host model LIBRARIES OpenSSL::SSL)
assay_layer(runner USES checks engine)
assay_layer(report USES checks)
assay_layer(workflows USES runner report)
assay_embed(workflows k_gezel_mapping ${PROJECT_SOURCE_DIR}/data/gezel.toml)
assay_layer(cli USES workflows LIBRARIES CLI11::CLI11 EXCLUDE "/main\\.cpp$")
target_compile_definitions(assay_util PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")

add_executable(assay cli/main.cpp)
target_link_libraries(assay PRIVATE assay_cli)
set_target_properties(assay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
# Where it looks for that back end.
set_target_properties(assay PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../${CMAKE_INSTALL_LIBDIR}"
                      BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(assay assay_gate_c PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS assay assay_gate_c)
install(FILES ${PROJECT_SOURCE_DIR}/schema/plan.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/assay)
