# Compiler flags. There are no build types: development and release builds share their objects.

set(TENSORLOOM_CACHE "${PROJECT_BINARY_DIR}" CACHE PATH "Folder that checkouts share")
set(TENSORLOOM_GENERATED "${PROJECT_BINARY_DIR}/generated")

# Flags for everything that is compiled, dependencies included.
if(EMSCRIPTEN)
  # Objects compiled with -pthread link into modules both with and without threads.
  set(TENSORLOOM_FLAGS -msimd128 -fwasm-exceptions -pthread -DNDEBUG)
else()
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  set(TENSORLOOM_FLAGS ${sanitizers} -gline-tables-only -fdebug-compilation-dir=.
                       -fno-omit-frame-pointer -ffp-contract=off)
  add_link_options(${sanitizers})
endif()
add_compile_options(${TENSORLOOM_FLAGS})

# Precompiles standard_library.h with the given flags. The result lives in the shared cache, under
# a name made from all that went into it, so that ccache sees one header from every checkout.
function(_tensorloom_precompile result)
  set(source "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/standard_library.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  file(TIMESTAMP "${CMAKE_CXX_COMPILER}" installed UTC)
  separate_arguments(user_flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
  set(command "${CMAKE_CXX_COMPILER}" ${user_flags} ${ARGN})
  string(MD5 key "${command} ${CMAKE_CXX_COMPILER_VERSION} ${installed} ${text}")
  set(folder "${TENSORLOOM_CACHE}/precompiled")
  set(header "${folder}/${key}.h")

  file(LOCK "${folder}" DIRECTORY GUARD FUNCTION)
  if(NOT EXISTS "${header}.pch.sum")
    file(WRITE "${header}" "${text}")
    execute_process(
      COMMAND ${command} -fpch-instantiate-templates -Xclang -fno-pch-timestamp
              -x c++-header -c "${header}" -o "${header}.pch"
      WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
    # Marks the header as complete, and saves ccache from hashing it for every source.
    file(WRITE "${header}.pch.sum" "${key}")
  endif()
  set(${result} "${header}.pch" PARENT_SCOPE)
endfunction()

# Gives a target of this project its language, warnings and optimisation `level` (O2, O3, Os,
# Oz), and any further flags.
# Natively only the O3 loops are optimised, a little: tests take less time to run than to compile.
function(tensorloom_compile_options target level)
  if(NOT EMSCRIPTEN AND level STREQUAL "O3")
    set(level O1)
  elseif(NOT EMSCRIPTEN)
    set(level O0)
  endif()
  set(options -std=c++20 -${level} ${ARGN})
  _tensorloom_precompile(precompiled ${TENSORLOOM_FLAGS} ${options})
  target_compile_options(${target} PRIVATE ${options} -Wall -Wextra
                         "SHELL:-Xclang -include-pch -Xclang \"${precompiled}\"")
endfunction()
