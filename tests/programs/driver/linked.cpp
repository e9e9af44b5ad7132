// A module that is linked to the driver, and is loaded with RTLD_LOCAL, as an extension of Python is.
#include "tests/programs/driver/gpu.h"

extern "C" void take_linked_functions(driver_program::Functions& functions, bool per_thread) {
#define TAKE_ONE(name, version) functions.name = name;
#define TAKE_TWO(name, version, suffix) functions.name = per_thread ? DRIVER_JOINED(name, suffix) : (name);
  DRIVER_FUNCTIONS(TAKE_ONE, TAKE_TWO)
}
