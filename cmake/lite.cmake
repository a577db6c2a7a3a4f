# The ops of `tensorloom/lite`: tensorloom_lite_ops_simd and _relaxed.
#
# Their sources are compiled again, without gradients and with `kLite` (src/base/edition.h), into
# archives that are linked ahead of the core. src/compute is the full edition's, object for object.

set(lite_op_files "")
set(lite_generated_sources "")

# Reads the list cmake/NAME.txt, and writes the two functions that give its ops to the registry.
# An op that is in no list is imported as one that TensorFlow lacks would be.
function(_tensorloom_add_lite_list name encode_function register_function)
  set(path "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}.txt")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}" ${signatures})
  file(STRINGS "${path}" lines REGEX "^[^#]")
  string(REGEX MATCHALL "[a-z]+/[a-z_]+" files "${lines}")
  list(TRANSFORM files REPLACE ".+" "src/ops/\\0_ops.cc")
  string(REGEX MATCHALL "_?[A-Z][A-Za-z0-9]*" names "${lines}")
  list(JOIN names "|" pattern)

  set(kept "")
  foreach(file IN LISTS signatures)
    file(READ "${file}" text)
    string(REGEX REPLACE "(^|\n) *#[^\n]*" "" text "${text}")
    string(REPLACE "\nop {" ";op {" ops "${text}")
    list(FILTER ops INCLUDE REGEX "^op {[ \n]+name: \"(${pattern})\"")
    list(APPEND kept ${ops})
  endforeach()
  list(JOIN kept "\n" kept)
  set(stem "${TENSORLOOM_GENERATED}/${name}")
  file(GENERATE OUTPUT "${stem}.txtpb" CONTENT "${kept}")
  tensorloom_embed_signatures("${stem}_signatures.cc" ${encode_function} "${stem}.txtpb")
  # A file that is in the first list too has a second function, RegisterExtraNameOps.
  set(registering "")
  foreach(file IN LISTS files)
    if(file IN_LIST lite_op_files)
      string(REGEX REPLACE "[^/]+$" "extra_\\0" file "${file}")
    endif()
    list(APPEND registering "${file}")
  endforeach()
  _tensorloom_write_op_registration("${stem}.cc" ${register_function} ${registering})
  set(lite_op_files ${lite_op_files} ${files} PARENT_SCOPE)
  set(lite_generated_sources ${lite_generated_sources} "${stem}_signatures.cc" "${stem}.cc" PARENT_SCOPE)
endfunction()

_tensorloom_add_lite_list(lite_ops EncodedOpSignatures RegisterAllOps)
_tensorloom_add_lite_list(lite_extra_ops EncodedExtraOpSignatures RegisterExtraOps)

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

function(_tensorloom_add_lite_objects name sources level)
  _tensorloom_add_objects(${name} "${sources}" ${level} ${ARGN})
  target_compile_options(
    ${name} PRIVATE -DTENSORLOOM_LITE
    "SHELL:-include \"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/without_gradients.h\"")
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
endfunction()

list(APPEND lite_sources src/base/edition.cc ${lite_generated_sources})
_tensorloom_add_lite_objects(tensorloom_lite_cold "${lite_sources}" Oz)
_tensorloom_add_lite_objects(tensorloom_lite_loops "${lite_loops}" O2)
set(lite_floats ${float_op_sources})
list(FILTER lite_floats EXCLUDE REGEX "special_function")
_tensorloom_add_lite_objects(tensorloom_lite_floats_simd "${lite_floats}" O2)
_tensorloom_add_lite_objects(tensorloom_lite_floats_relaxed "${lite_floats}" O2 ${relaxed_flags})

# Some of the core is compiled a step further towards size, and is otherwise the same. None of it
# loops over elements.
set(lite_smallest ${warm_sources})
list(FILTER lite_smallest EXCLUDE REGEX "_loop\\.cc$")
set(lite_smaller ${core_sources})
list(FILTER lite_smaller INCLUDE REGEX
     "^src/(base/(dtype|shape|str_cat)|autodiff/|formats/stored_tensor|framework/[^k]|runtime/eager)")
_tensorloom_add_objects(tensorloom_lite_smallest "${lite_smallest}" Oz)
_tensorloom_add_objects(tensorloom_lite_smaller "${lite_smaller}" Os)
set_target_properties(tensorloom_lite_smallest tensorloom_lite_smaller
                      PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)

foreach(simd simd relaxed)
  add_library(tensorloom_lite_ops_${simd} STATIC EXCLUDE_FROM_ALL
              $<TARGET_OBJECTS:tensorloom_lite_cold> $<TARGET_OBJECTS:tensorloom_lite_loops>
              $<TARGET_OBJECTS:tensorloom_lite_smallest> $<TARGET_OBJECTS:tensorloom_lite_smaller>
              $<TARGET_OBJECTS:tensorloom_lite_floats_${simd}>)
  target_link_libraries(tensorloom_lite_ops_${simd} INTERFACE tensorloom_core)
endforeach()
