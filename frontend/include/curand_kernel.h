// The device side of cuRAND.
#pragma once

#include <curand.h>
#include <faial/random.h>
