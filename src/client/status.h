// The outcome of a call to the client API, which reports errors as TensorFlow's does: by value.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"

namespace tensorloom {

class [[nodiscard]] Status {
 public:
  // Success.
  Status() = default;
  Status(Code code, std::string message) : code_(code), message_(std::move(message)) {}

  // Runs `action`, and returns what it throws.
  template <class Action>
  static Status Of(const Action& action) {
    try {
      action();
      return {};
    } catch (...) {
      const Error error = CurrentError();
      return {error.code(), error.what()};
    }
  }

  bool ok() const { return !code_.has_value(); }
  // Absent on success.
  std::optional<Code> code() const { return code_; }
  const std::string& message() const { return message_; }
  // "OK", or "INVALID_ARGUMENT: " and the message.
  std::string ToString() const { return code_ ? StrCat(CodeName(*code_), ": ", message_) : "OK"; }

  void ThrowIfError() const {
    if (code_) Fail(*code_, message_);
  }

 private:
  std::optional<Code> code_;
  std::string message_;
};

}  // namespace tensorloom
