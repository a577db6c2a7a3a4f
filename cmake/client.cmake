# tensorloom_client: the C++ client API, with its `ops::` classes written from the registry.

file(GLOB generator_sources CONFIGURE_DEPENDS src/client/generator/*.cc)
add_executable(tensorloom_op_generator ${generator_sources})
target_link_libraries(tensorloom_op_generator PRIVATE tensorloom_core)
tensorloom_compile_options(tensorloom_op_generator O2)

# The generator is linked anew after any change to the core, but its output seldom changes.
set(ops_header "${TENSORLOOM_GENERATED}/client/ops.h")
set(ops_source "${TENSORLOOM_GENERATED}/client/ops.cc")
file(MAKE_DIRECTORY "${TENSORLOOM_GENERATED}/client")
add_custom_command(
  OUTPUT "${ops_header}" "${ops_source}"
  COMMAND tensorloom_op_generator "${ops_header}.new" "${ops_source}.new"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${ops_header}.new" "${ops_header}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${ops_source}.new" "${ops_source}"
  DEPENDS tensorloom_op_generator
  COMMENT "Generating the ops:: classes"
  VERBATIM)

file(GLOB client_sources CONFIGURE_DEPENDS src/client/*.cc)
add_library(tensorloom_client STATIC ${client_sources} "${ops_header}" "${ops_source}")
target_link_libraries(tensorloom_client PUBLIC tensorloom_core)
tensorloom_compile_options(tensorloom_client O2)

add_executable(tensorloom_example examples/cpp/gather_and_update.cc)
target_link_libraries(tensorloom_example PRIVATE tensorloom_client)
tensorloom_compile_options(tensorloom_example O2)
set_source_files_properties(
  tests/cpp/client/example_test.cc PROPERTIES
  COMPILE_DEFINITIONS "TENSORLOOM_EXAMPLE=\"$<TARGET_FILE:tensorloom_example>\"")
