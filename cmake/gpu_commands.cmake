# Writes "gpu/commands.h" while configuring, so that it is there for every target and for clang-tidy.

find_program(TENSORLOOM_NODE node REQUIRED)
file(GLOB gpu_command_families CONFIGURE_DEPENDS src/gpu/commands/*.mjs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${gpu_command_families} scripts/build/gpu-commands.mjs)
execute_process(
  COMMAND "${TENSORLOOM_NODE}" scripts/build/gpu-commands-header.mjs "${TENSORLOOM_GENERATED}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMAND_ERROR_IS_FATAL ANY)
