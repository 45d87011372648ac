file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE assay_runner assay_report GTest::gtest_main)
add_test(NAME unit_tests COMMAND unit_tests)
