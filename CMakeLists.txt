# Builds the C++ core: to WebAssembly under Emscripten, and natively for the sanitized tests.
# Sources are found by pattern. The scripts in scripts/ set up the tools and run this.
cmake_minimum_required(VERSION 3.25)
project(tensorloom LANGUAGES CXX)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/protos.cmake)
include(cmake/gpu_commands.cmake)
include(cmake/core.cmake)

if(EMSCRIPTEN)
  include(cmake/op_selection.cmake)
  include(cmake/lite.cmake)
  add_subdirectory(bindings)
  add_subdirectory(codec)
else()
  include(cmake/client.cmake)
  include(cmake/tests.cmake)
endif()
include(cmake/fuzzers.cmake)
