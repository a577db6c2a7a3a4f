# Sets of ops for modules to link. A module links NAME_simd or NAME_relaxed of one selection.
#
# The core is an archive, so a selection's own objects take the place of the core's, and the linker
# drops all that its RegisterAllOps does not reach.

set(TENSORLOOM_OPS "*" CACHE STRING "The families and files of ops in the selected_* modules")
option(TENSORLOOM_GRADIENTS "Whether the selected_* modules have gradients" ON)

# The sources of `parts`, each a FAMILY, a FAMILY/NAME for src/ops/FAMILY/NAME_ops.cc, or `*`.
function(_tensorloom_find_op_sources result unknown parts)
  set(found "")
  set(${unknown} "" PARENT_SCOPE)
  foreach(part IN LISTS parts)
    set(matches "")
    foreach(source IN LISTS op_sources)
      string(REGEX MATCH "^src/ops/((.+)/.+)_ops" _ "${source}")
      if(part STREQUAL "*" OR part STREQUAL CMAKE_MATCH_1 OR part STREQUAL CMAKE_MATCH_2)
        list(APPEND matches "${source}")
      endif()
    endforeach()
    if(NOT matches)
      set(${unknown} "No ops are in '${part}'." PARENT_SCOPE)
    endif()
    list(APPEND found ${matches})
  endforeach()
  list(REMOVE_DUPLICATES found)
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# The sources that set gradients on behalf of an op file.
function(_tensorloom_find_gradient_setters result)
  set(helpers ${core_sources} ${cold_sources})
  list(FILTER helpers INCLUDE REGEX "^src/ops/")
  list(REMOVE_ITEM helpers ${op_sources})
  foreach(helper IN LISTS helpers)
    file(STRINGS "${helper}" calls REGEX "SetGradient\\(")
    if(NOT calls)
      list(REMOVE_ITEM helpers "${helper}")
    endif()
  endforeach()
  set(${result} ${helpers} PARENT_SCOPE)
endfunction()

# Compiles those of `selected` that are among `candidates` again, without gradients, for `users`.
function(_tensorloom_drop_gradients name users selected candidates level)
  set(sources "")
  foreach(source IN LISTS selected)
    if(source IN_LIST candidates)
      list(APPEND sources "${source}")
    endif()
  endforeach()
  if(NOT sources)
    return()
  endif()
  _tensorloom_add_objects(${name} "${sources}" ${level} ${ARGN})
  target_compile_options(
    ${name} PRIVATE "SHELL:-include \"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/without_gradients.h\"")
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
  foreach(user IN LISTS users)
    target_sources(${user} INTERFACE $<TARGET_OBJECTS:${name}>)
  endforeach()
endfunction()

# With `gradients`, a selection compiles nothing but its RegisterAllOps.
function(tensorloom_add_op_selection name parts gradients)
  _tensorloom_find_op_sources(sources problem "${parts}")
  set(registration "${TENSORLOOM_GENERATED}/register_${name}.cc")
  _tensorloom_write_op_registration("${registration}" RegisterAllOps ${sources})
  add_library(${name}_registration OBJECT EXCLUDE_FROM_ALL "${registration}")
  if(problem)
    # Not a configuration error, or a name left in the cache would stop other modules' builds too.
    add_custom_target(
      ${name}_problem VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E echo "${problem} Give a FAMILY or FAMILY/NAME of src/ops."
      COMMAND "${CMAKE_COMMAND}" -E false)
    add_dependencies(${name}_registration ${name}_problem)
  endif()

  foreach(simd simd relaxed)
    add_library(${name}_float_ops_${simd} STATIC EXCLUDE_FROM_ALL
                $<TARGET_OBJECTS:tensorloom_float_ops_${simd}>)
    add_library(${name}_${simd} INTERFACE)
    target_sources(${name}_${simd} INTERFACE $<TARGET_OBJECTS:${name}_registration>)
    target_link_libraries(${name}_${simd} INTERFACE ${name}_float_ops_${simd})
  endforeach()

  if(NOT gradients)
    _tensorloom_find_gradient_setters(setters)
    list(APPEND sources ${setters})
    set(both ${name}_simd ${name}_relaxed)
    _tensorloom_drop_gradients(${name}_core "${both}" "${sources}" "${core_sources}" O2)
    _tensorloom_drop_gradients(${name}_cold "${both}" "${sources}" "${cold_sources}" Oz)
    _tensorloom_drop_gradients(${name}_floats ${name}_simd "${sources}" "${float_op_sources}" O2)
    _tensorloom_drop_gradients(${name}_relaxed_floats ${name}_relaxed "${sources}"
                               "${float_op_sources}" O2 ${relaxed_flags})
  endif()
endfunction()

tensorloom_add_op_selection(tensorloom_selected_ops "${TENSORLOOM_OPS}" ${TENSORLOOM_GRADIENTS})
