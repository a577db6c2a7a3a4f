# One libFuzzer program, fuzz_NAME, for each tests/fuzz/NAME_fuzzer.cc, with the sources in
# tests/fuzz/NAME/. They are built only on request, from the same core as the tests.

if(NOT EMSCRIPTEN)
  foreach(target tensorloom_core tensorloom_compute_simd tensorloom_float_ops_simd)
    target_compile_options(${target} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endforeach()
endif()

file(GLOB fuzzers CONFIGURE_DEPENDS tests/fuzz/*_fuzzer.cc)
foreach(fuzzer IN LISTS fuzzers)
  string(REGEX REPLACE "^.*/(.+)_fuzzer\\.cc$" "\\1" name "${fuzzer}")
  file(GLOB parts CONFIGURE_DEPENDS "tests/fuzz/${name}/*.cc" tests/fuzz/support/*.cc)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL "${fuzzer}" ${parts})
  target_include_directories(fuzz_${name} PRIVATE tests/fuzz)
  target_link_libraries(fuzz_${name} PRIVATE tensorloom_core)
  target_link_options(fuzz_${name} PRIVATE -Wl,--wrap=malloc)
  if(EMSCRIPTEN)
    # A module for a script to drive, made of the very objects that the package is.
    target_link_libraries(fuzz_${name} PRIVATE tensorloom_compute_simd tensorloom_float_ops_simd)
    tensorloom_compile_options(fuzz_${name} O2)
    set_target_properties(fuzz_${name} PROPERTIES SUFFIX .mjs)
    target_link_options(
      fuzz_${name} PRIVATE --no-entry -O0 --profiling-funcs -msimd128 -fwasm-exceptions
      -Wno-version-check -sASSERTIONS=0 -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=node -sFILESYSTEM=0
      -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=4MB -Wl,--stack-first
      -sEXPORTED_FUNCTIONS=_LLVMFuzzerTestOneInput,_LLVMFuzzerCustomMutator
      -sEXPORTED_RUNTIME_METHODS=HEAPU8,UTF8ToString)
  else()
    tensorloom_compile_options(fuzz_${name} O0)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
