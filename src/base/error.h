// The one exception that the core throws, with TensorFlow's status codes.
#pragma once

#include <exception>
#include <string>

#include "base/str_cat.h"

namespace tensorloom {

enum class Code : uint8_t {
  kCancelled = 1,
  kUnknown = 2,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kAlreadyExists = 6,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,
  kOutOfRange = 11,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
  kDataLoss = 15,
};

// "INVALID_ARGUMENT", and so on.
const char* CodeName(Code code);

class Error : public std::exception {
 public:
  Error(Code code, std::string message) : code_(code), message_(std::move(message)) {}

  Code code() const { return code_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  Code code_;
  std::string message_;
};

// Inside a catch block: the exception in flight as an Error. Running out of memory becomes
// RESOURCE_EXHAUSTED.
Error CurrentError();

// What ends the message of an error in an op. An eager op has no node name.
std::string NodeSuffix(std::string_view op, std::string_view node_name);

// Inside a catch block: throws the exception in flight again, with the op and node it came from.
[[noreturn]] void RethrowFromNode(std::string_view op, std::string_view node_name);

[[noreturn]] void ThrowError(Code code, std::initializer_list<Piece> message);

template <class... Args>
[[noreturn]] void Fail(Code code, const Args&... message) {
  ThrowError(code, {Piece(message)...});
}

template <class... Args>
[[noreturn]] void FailInvalid(const Args&... message) {
  ThrowError(Code::kInvalidArgument, {Piece(message)...});
}

// Refuses bad input with INVALID_ARGUMENT. The message is only evaluated on failure.
#define TL_REQUIRE(condition, ...)            \
  do {                                        \
    if (!(condition)) [[unlikely]]            \
      ::tensorloom::FailInvalid(__VA_ARGS__); \
  } while (false)

}  // namespace tensorloom
