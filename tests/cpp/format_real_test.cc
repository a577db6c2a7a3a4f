#include "base/format_real.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>
#include <limits>

namespace tensorloom {
namespace {

std::string Printed(double value) {
  char text[32];
  return {text, static_cast<size_t>(std::snprintf(text, sizeof text, "%g", value))};
}

TEST(FormatReal, AgreesWithPrintf) {
  using Limits = std::numeric_limits<double>;
  for (const double value : {0.0, -0.0, 0.5, 100.0, 99'999.96, 999'999.6, 0.000'099'999'99,
                             Limits::max(), Limits::denorm_min(), -Limits::infinity()}) {
    EXPECT_EQ(FormatReal(value), Printed(value));
  }
  for (int power = -300; power <= 300; ++power) {
    for (const double digits : {1.0, -1.25, 3.141'592'65, 9.999'999}) {
      const double value = digits * std::pow(10.0, power);
      EXPECT_EQ(FormatReal(value), Printed(value));
    }
  }
  EXPECT_EQ(FormatReal(Limits::quiet_NaN()), "nan");
}

}  // namespace
}  // namespace tensorloom
