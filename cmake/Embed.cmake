# assay_embed(LAYER NAME FILE)
#
# Compiles FILE into the layer, as `extern const std::string_view assay::NAME`.
function(assay_embed layer name file)
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} hex HEX)
  file(SIZE ${file} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${hex})
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
namespace assay { extern const std::string_view @name@("@bytes@", @size@); }
]])
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(assay_${layer} PRIVATE ${source})
endfunction()
