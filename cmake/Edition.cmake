# assay_edition(LAYER FOLDERS...)
#
# Compiles a digest of the folders' files into the layer, as `extern const std::string_view assay::k_edition`.
# Two builds with the same digest make the same publication of the same evidence.
if(CMAKE_SCRIPT_MODE_FILE)
  foreach(file IN LISTS FILES)
    file(SHA256 ${file} digest)
    string(SHA256 edition "${edition}${digest}")
  endforeach()
  string(SUBSTRING ${edition} 0 16 edition)
  file(WRITE ${OUTPUT}
    "#include <string_view>\nnamespace assay { extern const std::string_view k_edition(\"${edition}\"); }\n")
  return()
endif()

function(assay_edition layer)
  list(TRANSFORM ARGN APPEND /* OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  list(FILTER files INCLUDE REGEX "\\.(cpp|hpp|css|js)$")
  set(source ${PROJECT_BINARY_DIR}/embedded/k_edition.cpp)
  add_custom_command(OUTPUT ${source} DEPENDS ${files} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DOUTPUT=${source} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  target_sources(assay_${layer} PRIVATE ${source})
endfunction()
