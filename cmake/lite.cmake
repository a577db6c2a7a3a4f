# The ops of `tensorloom/lite`, which lite_ops.txt lists: tensorloom_lite_ops_simd and _relaxed.
#
# Their sources are compiled again, without gradients and with `kLite` (src/base/edition.h), into
# archives that are linked ahead of the core. src/compute is the full edition's, object for object.

set(lite_list "${CMAKE_CURRENT_LIST_DIR}/lite_ops.txt")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${lite_list}" ${signatures})
file(STRINGS "${lite_list}" lite_lines REGEX "^[^#]")
string(REGEX MATCHALL "[a-z]+/[a-z_]+" lite_op_files "${lite_lines}")
string(REGEX MATCHALL "_?[A-Z][A-Za-z0-9]*" lite_op_names "${lite_lines}")
list(TRANSFORM lite_op_files REPLACE ".+" "src/ops/\\0_ops.cc")

# `sources`, and those of src/ops whose headers they include, directly or not.
function(_tensorloom_add_helpers result sources)
  set(found "")
  while(sources)
    list(POP_FRONT sources file)
    if(file IN_LIST found OR NOT EXISTS "${PROJECT_SOURCE_DIR}/${file}")
      continue()
    endif()
    list(APPEND found "${file}")
    file(STRINGS "${file}" headers REGEX "^#include \"ops/")
    list(TRANSFORM headers REPLACE "^#include \"(.+)\\.h\".*" "src/\\1.h;src/\\1.cc")
    list(APPEND sources ${headers})
  endwhile()
  list(FILTER found INCLUDE REGEX "\\.cc$")
  set(${result} ${found} PARENT_SCOPE)
endfunction()

_tensorloom_add_helpers(lite_sources "${lite_op_files}")
# These are compiled for size already, and lite either drops them or takes them as they are.
list(FILTER lite_sources EXCLUDE REGEX "_(gradients?|gpu|rules)\\.cc$")
list(REMOVE_ITEM lite_sources ${float_op_sources})

# Those with loops over elements of their own. The rest check shapes and call src/compute.
set(lite_loops ${lite_sources})
list(FILTER lite_loops INCLUDE REGEX
     "/(arg_extreme|arithmetic|cast|comparison|division|rounding|scan|select|top_k)_ops\\.cc|/(resampling|scatter)\\.cc")
list(REMOVE_ITEM lite_sources ${lite_loops})

# Only the signatures of lite's ops. Any other op is imported as one that TensorFlow lacks would be.
list(JOIN lite_op_names "|" lite_names_pattern)
set(lite_signatures "")
foreach(file IN LISTS signatures)
  file(READ "${file}" text)
  string(REGEX REPLACE "(^|\n) *#[^\n]*" "" text "${text}")
  string(REPLACE "\nop {" ";op {" ops "${text}")
  list(FILTER ops INCLUDE REGEX "^op {[ \n]+name: \"(${lite_names_pattern})\"")
  list(APPEND lite_signatures ${ops})
endforeach()
list(JOIN lite_signatures "\n" lite_signatures)
set(lite_generated "${TENSORLOOM_GENERATED}/lite")
file(GENERATE OUTPUT "${lite_generated}/op_signatures.txtpb" CONTENT "${lite_signatures}")
tensorloom_embed_signatures("${lite_generated}/op_signatures.cc"
                            "${lite_generated}/op_signatures.txtpb")
_tensorloom_write_op_registration("${lite_generated}/register_ops.cc" ${lite_op_files})

function(_tensorloom_add_lite_objects name sources level)
  _tensorloom_add_objects(${name} "${sources}" ${level} ${ARGN})
  target_compile_options(
    ${name} PRIVATE -DTENSORLOOM_LITE
    "SHELL:-include \"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/without_gradients.h\"")
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
endfunction()

list(APPEND lite_sources src/base/edition.cc "${lite_generated}/op_signatures.cc"
     "${lite_generated}/register_ops.cc")
_tensorloom_add_lite_objects(tensorloom_lite_cold "${lite_sources}" Oz)
_tensorloom_add_lite_objects(tensorloom_lite_loops "${lite_loops}" O2)
set(lite_floats ${float_op_sources})
list(FILTER lite_floats EXCLUDE REGEX "special_function")
_tensorloom_add_lite_objects(tensorloom_lite_floats_simd "${lite_floats}" O2)
_tensorloom_add_lite_objects(tensorloom_lite_floats_relaxed "${lite_floats}" O2 ${relaxed_flags})

foreach(simd simd relaxed)
  add_library(tensorloom_lite_ops_${simd} STATIC EXCLUDE_FROM_ALL
              $<TARGET_OBJECTS:tensorloom_lite_cold> $<TARGET_OBJECTS:tensorloom_lite_loops>
              $<TARGET_OBJECTS:tensorloom_lite_floats_${simd}>)
  target_link_libraries(tensorloom_lite_ops_${simd} INTERFACE tensorloom_core)
endforeach()
