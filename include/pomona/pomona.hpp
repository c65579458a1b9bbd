// The whole library. nvcc adds the CUDA back end; with another compiler, include "pomona/cuda/backend.hpp" and link
// pomona::cuda to get it. Label files need compiled libraries, so "pomona/labels.hpp" is apart too.
#pragma once

#include "pomona/eval/average_precision.hpp"
#include "pomona/predict.hpp"
#include "pomona/predict/segment_dataset.hpp"
#include "pomona/report/picture.hpp"
#include "pomona/store/published_weights.hpp"
#include "pomona/train/train_detector.hpp"
#include "pomona/train/train_segmenter.hpp"
