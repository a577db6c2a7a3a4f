// Building conditionals and loops, as Embind classes.
#pragma once

namespace tensorloom::bindings {

// The full edition calls it as it starts, and lite once it has their code.
void BindControlBuilders();

}  // namespace tensorloom::bindings
