if(APPLE)
  set(other_platform "/linux(/|\\.cpp$)")
else()
  set(other_platform "/macos(/|\\.cpp$)")
endif()

assay_layer(base LIBRARIES CURL::libcurl Freetype::Freetype nlohmann_json::nlohmann_json OpenSSL::Crypto PCRE2::8BIT
            PNG::PNG utf8proc::utf8proc zstd::libzstd_shared)
target_link_libraries(assay_base PUBLIC Boost::headers)
assay_embed(base k_font ${ASSAY_FONT})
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
assay_layer(system USES base gate LIBRARIES CURL::libcurl Threads::Threads EXCLUDE ${other_platform})
assay_layer(model USES base)
assay_layer(reference USES model LIBRARIES hwy::hwy TBB::tbb ${CMAKE_DL_LIBS})
# Whatever the build's type, the kernels need their loops made vectors.
set_source_files_properties(reference/cpu/cpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS
                            "-O3;-fopenmp-simd;-fno-math-errno;-fno-trapping-math;-U_GLIBCXX_ASSERTIONS;$<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>")
assay_layer(protocol USES reference system)
assay_layer(oracle USES protocol)
assay_layer(generate USES protocol)
assay_layer(config USES protocol LIBRARIES tomlplusplus::tomlplusplus)
assay_embed(config k_plan_schema ${PROJECT_SOURCE_DIR}/schema/plan.schema.json)
file(GLOB engine_data CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/engines/*/engine.toml)
assay_embed(config k_engine_data ${engine_data})
assay_layer(checks USES config generate oracle)
# GCC takes the files of a unity build for headers, and would warn of each coroutine that holds a private type.
target_compile_options(assay_checks PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
assay_layer(store USES config LIBRARIES SQLiteCpp)
assay_layer(engines USES config LIBRARIES OpenSSL::SSL)
assay_layer(runner USES checks engines store)
assay_layer(report USES checks store)
assay_embed(report k_page_style ${CMAKE_CURRENT_SOURCE_DIR}/report/page/style.css)
foreach(script elements charts outputs trials main)
  assay_embed(report k_page_${script} ${CMAKE_CURRENT_SOURCE_DIR}/report/page/${script}.js)
endforeach()
assay_layer(features USES runner report)
foreach(suite core productivity developer complex-work)
  string(REPLACE - _ name ${suite})
  assay_embed(features k_${name}_suite ${PROJECT_SOURCE_DIR}/suites/${suite}.toml)
endforeach()
assay_embed(features k_gezel_mapping ${PROJECT_SOURCE_DIR}/data/gezel.toml)
assay_edition(features base/stats protocol oracle generate checks store report features)
assay_layer(cli USES features LIBRARIES CLI11::CLI11 EXCLUDE "/main\\.cpp$")
target_compile_definitions(assay_base PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")

add_executable(assay cli/main.cpp)
target_link_libraries(assay PRIVATE assay_cli)
set_target_properties(assay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
# Where it looks for that back end, and in an archive for its libraries.
set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
set_target_properties(assay PROPERTIES INSTALL_RPATH "${origin};${origin}/../${CMAKE_INSTALL_LIBDIR}"
                                       BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(assay assay_gate_c PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# Building the program builds all that is installed with it.
add_dependencies(assay assay_gate_c)
install(TARGETS assay assay_gate_c)
install(FILES ${PROJECT_SOURCE_DIR}/schema/plan.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/assay)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(NOT CMAKE_CROSSCOMPILING)
  foreach(entry bash:bash-completion/completions/assay zsh:zsh/site-functions/_assay fish:fish/vendor_completions.d/assay.fish)
    string(REPLACE : ";" entry ${entry})
    list(POP_FRONT entry shell path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET path FILENAME name)
    install(CODE "execute_process(COMMAND [[$<TARGET_FILE:assay>]] completions ${shell}
                                  OUTPUT_FILE [[${PROJECT_BINARY_DIR}/assay.${shell}]] COMMAND_ERROR_IS_FATAL ANY)")
    install(FILES ${PROJECT_BINARY_DIR}/assay.${shell} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
  endforeach()
endif()
