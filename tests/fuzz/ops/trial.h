// Runs a program and its gradient, eagerly and as a graph.
#pragma once

#include "ops/program.h"

namespace tensorloom::fuzz {

// Returns the last op's name and then "refused" with the reason, or "gave" with what it gave, as
// far as that must be the same on every platform. An INTERNAL error, a tensor that belies its
// static shape, and a graph that disagrees with eager mode are findings.
std::string Try(const Program& program);

}  // namespace tensorloom::fuzz
