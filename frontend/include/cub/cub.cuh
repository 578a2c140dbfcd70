// CUB. A collective touches its `TempStorage` before its first barrier and after its last, so reuse needs a barrier.
#pragma once

#include <faial/cub/device.h>
#include <faial/cub/load_store.h>
#include <faial/cub/reduce.h>
#include <faial/cub/scan.h>
#include <faial/cub/sort.h>
