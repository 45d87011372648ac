file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^checks_test\\.cpp$")
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE assay_features GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
assay_compile_by_folder(unit_tests)
add_test(NAME unit_tests COMMAND unit_tests)

# The checks against the fake engine need no runner, store or sockets, and the link proves it.
file(GLOB fake_engine CONFIGURE_DEPENDS fake_engine/*.cpp)
add_executable(check_tests checks_test.cpp ${fake_engine})
target_link_libraries(check_tests PRIVATE assay_checks GTest::gtest_main)
target_compile_definitions(check_tests PRIVATE ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_test(NAME check_tests COMMAND check_tests)
