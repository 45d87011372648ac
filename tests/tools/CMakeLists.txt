add_executable(model_tool model_tool.cpp)
target_link_libraries(model_tool PRIVATE assay_reference)

# Always compiled, so that it cannot rot; only the "fuzz" preset links it.
function(assay_fuzzer name layer)
  add_library(${name}_code OBJECT ${name}.cpp)
  target_link_libraries(${name}_code PUBLIC assay_${layer})
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    add_executable(${name})
    target_link_libraries(${name} PRIVATE ${name}_code -fsanitize=fuzzer)
  endif()
endfunction()

assay_fuzzer(model_fuzzer reference)
assay_fuzzer(stream_fuzzer engines)
