// Only in the full edition: what `tensorloom/lite` takes in later is there at once.
#include <emscripten/bind.h>

#include "control_builders.h"

EMSCRIPTEN_BINDINGS(full) { tensorloom::bindings::BindControlBuilders(); }
