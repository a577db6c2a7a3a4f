#include "base/format_real.h"

#include <cmath>

namespace tensorloom {

std::string FormatReal(double value) {
  if (std::isnan(value)) return "nan";
  if (std::signbit(value)) return "-" + FormatReal(-value);
  if (std::isinf(value)) return "inf";
  if (value == 0) return "0";

  constexpr int kDigits = 6;
  int exponent = kDigits - 1;
  for (; value < 99'999.95; value *= 10) --exponent;
  for (; value >= 999'999.5; value /= 10) ++exponent;
  std::string text = std::to_string(static_cast<int>(std::nearbyint(value)));

  const bool is_scientific = exponent < -4 || exponent >= kDigits;
  const int whole_digits = is_scientific ? 1 : exponent + 1;
  if (whole_digits < 1) text.insert(0, 1 - whole_digits, '0');
  text.insert(whole_digits < 1 ? 1 : whole_digits, 1, '.');
  while (text.back() == '0') text.pop_back();
  if (text.back() == '.') text.pop_back();
  if (!is_scientific) return text;
  text += exponent < 0 ? "e-" : "e+";
  if (std::abs(exponent) < 10) text += '0';
  return text + std::to_string(std::abs(exponent));
}

}  // namespace tensorloom
