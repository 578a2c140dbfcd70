// PyTorch. Its other headers all lead here.
#pragma once

#include <cuda.h>
#include <faial/torch/device.h>
#include <faial/torch/dispatch.h>
#include <stdio.h>
