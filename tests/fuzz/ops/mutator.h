// Changes a program in ways that know what an op's signature is.
#pragma once

#include "ops/program.h"

namespace tensorloom::fuzz {

// Now and then, and if the program is empty, it starts afresh with any op in the registry.
void Mutate(Program& program, unsigned seed);

}  // namespace tensorloom::fuzz
