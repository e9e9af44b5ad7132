// The one stager. Its source is with the helpers of generated programs, which carry a copy of it.
#pragma once

#include "resources/code/Stager.cuh"
