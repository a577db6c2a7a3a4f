// Runs the program of examples/cpp.
#include <gtest/gtest.h>

#include <cstdio>
#include <string>

namespace {

TEST(ClientExample, PrintsTheGatheredAndTheUpdatedRows) {
  std::FILE* pipe = popen("'" TENSORLOOM_EXAMPLE "'", "r");
  ASSERT_NE(pipe, nullptr);
  std::string output(1024, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), pipe));
  EXPECT_EQ(pclose(pipe), 0);
  EXPECT_EQ(output,
            "rows:\n   7   8   9\n   1   2   3\n"
            "updated:\n   7   8   0\n   1   2   0\n");
}

}  // namespace
