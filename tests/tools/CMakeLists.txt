add_executable(model_tool model_tool.cpp)
target_link_libraries(model_tool PRIVATE assay_reference)

# Always compiled, so that it cannot rot; only the "fuzz" preset links it.
add_library(model_fuzzer_code OBJECT model_fuzzer.cpp)
target_link_libraries(model_fuzzer_code PUBLIC assay_reference)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(model_fuzzer)
  target_link_libraries(model_fuzzer PRIVATE model_fuzzer_code -fsanitize=fuzzer)
endif()
