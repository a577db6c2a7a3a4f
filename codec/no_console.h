// The libraries' default error handlers print and exit. They are replaced, and this keeps them from
// making the module import a console.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define fprintf(...) 0
#define exit(status) __builtin_trap()
#define abort() __builtin_trap()
