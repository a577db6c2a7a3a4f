# tensorloom_core: everything in src/ but the C++ client API.

# Writes `function`, which calls RegisterFooBarOps for each given src/ops/<family>/foo_bar_ops.cc.
function(_tensorloom_write_op_registration output function)
  set(declarations "")
  set(calls "")
  foreach(op_file IN LISTS ARGN)
    cmake_path(GET op_file STEM stem)
    string(REPLACE "_" ";" words "${stem}")
    set(name Register)
    foreach(word IN LISTS words)
      string(SUBSTRING "${word}" 0 1 initial)
      string(SUBSTRING "${word}" 1 -1 rest)
      string(TOUPPER "${initial}" initial)
      string(APPEND name "${initial}${rest}")
    endforeach()
    if(calls MATCHES " ${name}\\(")
      message(FATAL_ERROR "${op_file}: another op family has a file of the same name")
    endif()
    string(APPEND declarations "void ${name}(OpRegistry& registry);\n")
    string(APPEND calls "  ${name}(registry);\n")
  endforeach()
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/register_all_ops.cc.in" "${output}" @ONLY)
endfunction()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/*.cc)
list(FILTER core_sources EXCLUDE REGEX "^src/client/")
set(compute_sources ${core_sources})
list(FILTER compute_sources INCLUDE REGEX "^src/compute/")
list(FILTER core_sources EXCLUDE REGEX "^src/compute/")

set(op_sources ${core_sources})
list(FILTER op_sources INCLUDE REGEX "^src/ops/[^/]+/[^/]+_ops\\.cc$")
set(op_registration "${TENSORLOOM_GENERATED}/register_all_ops.cc")
_tensorloom_write_op_registration("${op_registration}" RegisterAllOps ${op_sources})

# Moves the core's sources that match one of the regular expressions into the list `result`.
function(_tensorloom_take_sources result)
  list(JOIN ARGN "|" pattern)
  set(taken ${core_sources})
  list(FILTER taken INCLUDE REGEX "${pattern}")
  list(REMOVE_ITEM core_sources ${taken})
  set(${result} ${taken} PARENT_SCOPE)
  set(core_sources ${core_sources} PARENT_SCOPE)
endfunction()

# The ops whose loops gain from relaxed SIMD, which are compiled for it as src/compute is.
_tensorloom_take_sources(float_op_sources
                         "/(activation|exponential|special_function|trigonometric)_ops\\.cc")

# Code that runs while a graph is built, loaded or planned is compiled for size alone. So is code
# that gives the GPU commands, which a warm run replays.
_tensorloom_take_sources(
  cold_sources "^src/(gpu|graph)/" "^src/runtime/(fused/(gpu_|stages)|gpu/|passes/|lowering|plan\\.|planner|profiler|reference_aliases|schedule)"
  "^src/autodiff/(control_builder|function_builder|replay|saved_gradient|undecided)"
  "^src/base/(element_name|error|format_real|wire_writer)" "^src/formats/(bundle|slice_key|sorted_table)"
  "^src/framework/(attr_proto|messages|op_registry|op_signature|tensor_proto)"
  "^src/ops/(control|cudnn|io|quantized)/" "^src/ops/.*_(gradients?|gpu)\\.cc"
  # So are the ops on text and records, whose time goes into libraries.
  "^src/ops/parsing/" "^src/ops/lookup/(dense_table|lookup_ops|text_file)"
  "^src/ops/string/(feature_cross|format|regex|string_join|unicode)_ops" "/ragged_variant_ops")

# Code that runs once for a run or for a large step, or that leaves its loops to src/compute.
_tensorloom_take_sources(
  warm_sources "^src/base/wire_reader" "^src/framework/attr_value"
  "^src/runtime/(fused/|plan_cache|preparation|session|setup_cache)" "^src/tensor/weight_store")

function(_tensorloom_add_objects name sources level)
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PRIVATE src)
  target_link_libraries(${name} PRIVATE tensorloom_protos tensorloom_eigen)
  tensorloom_compile_options(${name} ${level} ${ARGN})
endfunction()

_tensorloom_add_objects(tensorloom_cold "${cold_sources}" Oz)
_tensorloom_add_objects(tensorloom_warm "${warm_sources}" Os)
add_library(tensorloom_core STATIC ${core_sources} "${op_registration}"
                                   $<TARGET_OBJECTS:tensorloom_cold> $<TARGET_OBJECTS:tensorloom_warm>)
target_include_directories(tensorloom_core PUBLIC src)
target_link_libraries(tensorloom_core PUBLIC tensorloom_protos tensorloom_eigen tensorloom_text)
tensorloom_compile_options(tensorloom_core O2)

_tensorloom_add_objects(tensorloom_compute_simd "${compute_sources}" O3)
_tensorloom_add_objects(tensorloom_float_ops_simd "${float_op_sources}" O2)
if(EMSCRIPTEN)
  # Each module links one pair. Multiply-adds are fused only where the source says MulAdd.
  set(relaxed_flags -mrelaxed-simd -ffp-contract=off)
  _tensorloom_add_objects(tensorloom_compute_relaxed "${compute_sources}" O3 ${relaxed_flags})
  _tensorloom_add_objects(tensorloom_float_ops_relaxed "${float_op_sources}" O2 ${relaxed_flags})
else()
  target_sources(tensorloom_core PRIVATE $<TARGET_OBJECTS:tensorloom_compute_simd>
                 $<TARGET_OBJECTS:tensorloom_float_ops_simd>)
endif()
