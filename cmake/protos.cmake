# tensorloom_protos: the protobuf-lite classes of proto/, and the embedded op signatures.

find_program(TENSORLOOM_PROTOC protoc REQUIRED)
execute_process(COMMAND "${TENSORLOOM_PROTOC}" --version OUTPUT_VARIABLE protoc_version)
if(NOT protoc_version MATCHES " 3\\.21\\.")
  message(FATAL_ERROR "protoc 3.21 is needed, but ${TENSORLOOM_PROTOC} is ${protoc_version}")
endif()

file(GLOB protos CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" proto/*.proto)
list(TRANSFORM protos PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE proto_paths)
list(TRANSFORM protos REPLACE "(.+)\\.proto$" "${TENSORLOOM_GENERATED}/\\1.pb.cc"
     OUTPUT_VARIABLE proto_sources)
list(TRANSFORM proto_sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE proto_headers)

file(MAKE_DIRECTORY "${TENSORLOOM_GENERATED}")
add_custom_command(
  OUTPUT ${proto_sources} ${proto_headers}
  COMMAND "${TENSORLOOM_PROTOC}" -I. "--cpp_out=lite:${TENSORLOOM_GENERATED}" ${protos}
  DEPENDS ${proto_paths}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Generating protobuf classes"
  VERBATIM)
add_custom_target(tensorloom_proto_headers DEPENDS ${proto_headers})

add_library(tensorloom_protos STATIC ${proto_sources})
add_dependencies(tensorloom_protos tensorloom_proto_headers)
target_include_directories(tensorloom_protos SYSTEM PUBLIC "${TENSORLOOM_GENERATED}")
target_link_libraries(tensorloom_protos PUBLIC tensorloom_protobuf)
target_compile_options(tensorloom_protos PRIVATE -w)
tensorloom_compile_options(tensorloom_protos Os)

# Writes the source `output`, whose `function` gives the OpLists in the files `inputs`.
function(tensorloom_embed_signatures output function inputs)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_op_signatures.cmake")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DPROTOC=${TENSORLOOM_PROTOC}" "-DINPUT=${inputs}"
            "-DOUTPUT=${output}" -DFUNCTION=${function} -P "${script}"
    DEPENDS ${inputs} "${script}" ${proto_paths}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMENT "Encoding op signatures"
    VERBATIM)
endfunction()

file(GLOB signatures CONFIGURE_DEPENDS proto/*op_signatures.txtpb)
tensorloom_embed_signatures("${TENSORLOOM_GENERATED}/op_signatures.cc" EncodedOpSignatures
                            "${signatures}")
target_sources(tensorloom_protos PRIVATE "${TENSORLOOM_GENERATED}/op_signatures.cc")
