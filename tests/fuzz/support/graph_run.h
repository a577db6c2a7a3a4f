// Runs parts of a graph that may be malformed or endless.
#pragma once

#include <functional>

#include "runtime/session.h"

namespace tensorloom::fuzz {

// Returns whether `action` worked. A refusal is fine, unless it is INTERNAL.
bool Attempt(const std::function<void()>& action);

// Feeds `text` to a string, and small numbers to all else. Gives up after many steps.
void RunBriefly(Session& session, const RunSpec& spec, std::string_view text = "a b");

}  // namespace tensorloom::fuzz
