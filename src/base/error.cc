#include "base/error.h"

#include <new>
#include <stdexcept>

namespace tensorloom {

const char* CodeName(Code code) {
  static constexpr const char* kNames[] = {"OK",
                                           "CANCELLED",
                                           "UNKNOWN",
                                           "INVALID_ARGUMENT",
                                           "DEADLINE_EXCEEDED",
                                           "NOT_FOUND",
                                           "ALREADY_EXISTS",
                                           "PERMISSION_DENIED",
                                           "RESOURCE_EXHAUSTED",
                                           "FAILED_PRECONDITION",
                                           "ABORTED",
                                           "OUT_OF_RANGE",
                                           "UNIMPLEMENTED",
                                           "INTERNAL",
                                           "UNAVAILABLE",
                                           "DATA_LOSS"};
  return kNames[static_cast<int>(code)];
}

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Code::kResourceExhausted, "Out of memory"};
  } catch (const std::length_error&) {
    return {Code::kResourceExhausted, "Out of memory"};
  } catch (const std::exception& error) {
    return {Code::kInternal, error.what()};
  }
}

std::string NodeSuffix(std::string_view op, std::string_view node_name) {
  if (node_name.empty()) return StrCat(" [op ", op, "]");
  return StrCat(" [op ", op, ", node '", node_name, "']");
}

void RethrowFromNode(std::string_view op, std::string_view node_name) {
  const Error error = CurrentError();
  Fail(error.code(), error.what(), NodeSuffix(op, node_name));
}

void ThrowError(Code code, std::initializer_list<Piece> message) {
  throw Error(code, JoinPieces(message));
}

}  // namespace tensorloom
