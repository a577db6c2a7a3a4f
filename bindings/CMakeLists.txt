# The WebAssembly module: the bindings and the core, linked quickly (dev) or well (release).

file(GLOB binding_sources CONFIGURE_DEPENDS *.cc)
set(full_binding_sources ${binding_sources})
list(FILTER full_binding_sources INCLUDE REGEX "(gradients|custom_ops|full|saving|unicode)\\.cc$")
set(lite_binding_sources "${CMAKE_CURRENT_SOURCE_DIR}/lite.cc")
list(REMOVE_ITEM binding_sources ${full_binding_sources} ${lite_binding_sources})
# Those that every eager op goes through. The rest are compiled for size.
set(hot_binding_sources ${binding_sources})
list(FILTER hot_binding_sources INCLUDE REGEX "/(handles|ops|spilling|tensors|wire)\\.cc$")
list(REMOVE_ITEM binding_sources ${hot_binding_sources})
set(parts binding hot_binding full_binding lite_binding)
set(levels Oz O2 O2 Oz)
foreach(part level IN ZIP_LISTS parts levels)
  add_library(tensorloom_${part}s OBJECT ${${part}_sources})
  target_link_libraries(tensorloom_${part}s PUBLIC tensorloom_core)
  tensorloom_compile_options(tensorloom_${part}s ${level})
endforeach()

# What JavaScript may use on the module, and pass to it.
set(interface_options
    -sEXPORTED_FUNCTIONS=_malloc,_free
    -sEXPORTED_RUNTIME_METHODS=wasmMemory,HEAPU8,HEAP32,HEAPU32,HEAPF64
    -sINCOMING_MODULE_JS_API=instantiateWasm,print,printErr)

# js/ instantiates the binary on every platform, so the glue needs no code for Node. With the stack
# first in memory, its overflow traps instead of overwriting data. TextDecoder refuses shared memory.
set(library "${CMAKE_CURRENT_SOURCE_DIR}/library.js")
set(module_options
    --no-entry -lembind -msimd128 -fwasm-exceptions -Wno-version-check
    -sMODULARIZE -sEXPORT_ES6 -sEXPORT_NAME=createCore -sENVIRONMENT=web,worker
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=4MB -Wl,--stack-first
    -sDYNAMIC_EXECUTION=0 -sFILESYSTEM=0 -sTEXTDECODER=0 "--js-library=${library}")

function(tensorloom_add_module variant ops simd)
  add_executable(tensorloom_${variant})
  set(edition full)
  if(variant MATCHES "^lite_")
    set(edition lite)
  endif()
  # Of the copies of an inline function the linker keeps the first, so the fast ones go first.
  target_link_libraries(tensorloom_${variant} PRIVATE
                        ${ops}_${simd} tensorloom_hot_bindings tensorloom_${edition}_bindings
                        tensorloom_bindings tensorloom_compute_${simd})
  target_link_options(tensorloom_${variant} PRIVATE ${module_options} ${interface_options} ${ARGN})
  set_target_properties(tensorloom_${variant} PROPERTIES LINK_DEPENDS "${library}"
                        OUTPUT_NAME core RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${variant}")
endfunction()

execute_process(COMMAND "${EMSCRIPTEN_ROOT_PATH}/em-config" BINARYEN_ROOT OUTPUT_VARIABLE binaryen
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(order_scripts order-functions.mjs similar-order.mjs wasm-format.mjs)
list(TRANSFORM order_scripts PREPEND "${PROJECT_SOURCE_DIR}/scripts/build/")

# exports.js keeps the names of imports and exports, so that one glue serves both release links.
function(_tensorloom_add_release_module variant ops simd)
  tensorloom_add_module(${variant} ${ops} ${simd} -O3 -sEMBIND_AOT -lexports.js ${ARGN})
  set_property(TARGET tensorloom_${variant} APPEND PROPERTY LINK_DEPENDS ${order_scripts})
  list(GET order_scripts 0 script)
  add_custom_command(TARGET tensorloom_${variant} POST_BUILD VERBATIM
                     COMMAND "${TENSORLOOM_NODE}" "${script}" "${binaryen}/bin/wasm-opt"
                             "${PROJECT_BINARY_DIR}/${variant}/core.wasm")
endfunction()

set(quick -O0 -sASSERTIONS=0 --profiling-funcs)

# `ops` is a selection (see cmake/op_selection.cmake), or tensorloom_float_ops to have them all.
function(tensorloom_add_modules prefix ops)
  tensorloom_add_module(${prefix}dev ${ops} simd ${quick})
  tensorloom_add_module(${prefix}dev_relaxed ${ops} relaxed ${quick} -mrelaxed-simd)
  _tensorloom_add_release_module(${prefix}release ${ops} simd)
  _tensorloom_add_release_module(${prefix}relaxed ${ops} relaxed -mrelaxed-simd)
endfunction()

tensorloom_add_modules("" tensorloom_float_ops)
tensorloom_add_modules(selected_ tensorloom_selected_ops)

# Lite runs on the glue of the full modules. Its release is made from its quick link, whose
# relocations tell what can come on demand.
set(split_scripts split-lite.mjs link-graph.mjs lite-gates.mjs wasm-functions.mjs)
list(TRANSFORM split_scripts PREPEND "${PROJECT_SOURCE_DIR}/scripts/build/")
function(_tensorloom_add_lite_modules dev release simd)
  tensorloom_add_module(${dev} tensorloom_lite_ops ${simd} ${quick} ${ARGN}
                        -Wl,--emit-relocs "-Wl,-Map=${dev}/core.map")
  set(folder "${PROJECT_BINARY_DIR}/${release}")
  list(GET split_scripts 0 script)
  list(GET order_scripts 0 order_script)
  add_custom_command(
    OUTPUT "${folder}/core.wasm" "${folder}/extra.wasm" "${folder}/gpu.wasm"
    COMMAND "${TENSORLOOM_NODE}" "${script}" "${binaryen}/bin" "${CMAKE_NM}"
            "${PROJECT_BINARY_DIR}/${dev}/core.wasm" "${folder}"
            $<TARGET_OBJECTS:tensorloom_cold> $<TARGET_OBJECTS:tensorloom_lite_cold>
    COMMAND "${TENSORLOOM_NODE}" "${order_script}" "${binaryen}/bin/wasm-opt" "${folder}/core.wasm"
    DEPENDS tensorloom_${dev} ${split_scripts} ${order_scripts}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(tensorloom_${release} DEPENDS "${folder}/core.wasm")
endfunction()

_tensorloom_add_lite_modules(lite_dev lite_release simd)
_tensorloom_add_lite_modules(lite_dev_relaxed lite_relaxed relaxed -mrelaxed-simd)
