# Script: encodes the text-format OpLists INPUT with PROTOC and writes them to OUTPUT as the
# C++ function FUNCTION.

execute_process(
  COMMAND "${CMAKE_COMMAND}" -E cat ${INPUT}
  COMMAND "${PROTOC}" -I. --encode=tensorflow.OpList proto/op_def.proto
  OUTPUT_FILE "${OUTPUT}.binpb" COMMAND_ERROR_IS_FATAL ANY)
file(READ "${OUTPUT}.binpb" hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")

file(WRITE "${OUTPUT}" "// Generated from proto/*op_signatures.txtpb.
#include <string_view>

namespace tensorloom {

std::string_view ${FUNCTION}() {
  static const unsigned char kBytes[] = {${bytes}};
  return {reinterpret_cast<const char*>(kBytes), sizeof kBytes};
}

}  // namespace tensorloom
")
