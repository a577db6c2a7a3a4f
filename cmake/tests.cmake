# tensorloom_tests: one GoogleTest program made of tests/cpp/.

find_package(GTest CONFIG REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/cpp/*.cc)
add_executable(tensorloom_tests ${test_sources})
target_include_directories(tensorloom_tests PRIVATE tests/cpp)
target_link_libraries(tensorloom_tests PRIVATE tensorloom_client GTest::gmock GTest::gtest_main)
tensorloom_compile_options(tensorloom_tests O0)
