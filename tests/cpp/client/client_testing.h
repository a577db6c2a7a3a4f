// What the tests of the client API share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "client/client_session.h"
#include "client/ops.h"

namespace tensorloom {

MATCHER_P(IsInvalid, text, "") {
  *result_listener << arg.ToString();
  return arg.code() == Code::kInvalidArgument && arg.message().find(text) != std::string::npos;
}

// Compares dtype, shape and elements with a tensor written in place.
inline testing::AssertionResult Holds(const Tensor& actual, const Input::Initializer& expected) {
  if (actual && AreIdentical(actual, expected.tensor())) return testing::AssertionSuccess();
  return testing::AssertionFailure() << StrCat("got another ", actual.dtype(), actual.shape());
}

class ClientTest : public testing::Test {
 protected:
  Tensor Evaluate(Output output) const {
    std::vector<Tensor> outputs(1);
    EXPECT_EQ(ClientSession(root_).Run({output}, &outputs).ToString(), "OK");
    return outputs[0];
  }

  Scope root_ = Scope::NewRootScope();
};

}  // namespace tensorloom
