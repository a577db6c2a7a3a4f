// Checks TensorFlow's messages as a whole, so that their readers meet no damage and no deep
// nesting.
#pragma once

#include "base/wire_reader.h"

namespace tensorloom {

enum class MessageType : uint8_t {
  kAttrValue,
  kBundleEntry,
  kBundleHeader,
  kGraphDef,
  kOpDef,
  kTensor,
};

// Whether protobuf would parse the bytes. Of what is only carried through, such as debug
// information, just the outer fields are checked.
bool IsWellFormed(std::string_view bytes, MessageType type);

// Throws INVALID_ARGUMENT if the bytes are not such a message.
WireMessage ParseMessage(std::string_view bytes, MessageType type);

}  // namespace tensorloom
