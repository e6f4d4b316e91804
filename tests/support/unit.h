/* cmocka, made to live beside the project's headers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Both define fail(). In tests it is cmocka's, which fail_msg() expands to. */
#undef fail
#include <cmocka.h>
