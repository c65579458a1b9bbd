// Every dense convolution kernel.
#pragma once

#include "pomona/cuda/conv/convolve.hpp"
#include "pomona/cuda/conv/filter_gradient.hpp"
#include "pomona/cuda/conv/fp32.hpp"
#include "pomona/cuda/conv/pack_filter.hpp"
