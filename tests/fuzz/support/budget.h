// What one input may cost.
#pragma once

#include <string_view>

namespace tensorloom::fuzz {

// While one lives, an allocation of a few megabytes fails as it would with memory full. So an
// honest input is quick, and natively one that takes many seconds of processor time is a finding.
class Budget {
 public:
  Budget();
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();
};

// Ends the program, for a wrong answer that no sanitizer sees.
[[noreturn]] void ReportFinding(std::string_view message);

}  // namespace tensorloom::fuzz
