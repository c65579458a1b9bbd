// The whole library. nvcc adds the CUDA back end; with another compiler, include "pomona/cuda/backend.hpp" and link
// pomona::cuda to get it. Label files need compiled libraries, so "pomona/labels.hpp" is apart too.
#pragma once

#include "pomona/cpu/backend.hpp"
#include "pomona/eval/average_precision.hpp"
#include "pomona/models/atss.hpp"
#include "pomona/models/fsaf.hpp"
#include "pomona/models/rcnn.hpp"
#include "pomona/models/retinanet.hpp"
#include "pomona/models/tree_part.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/predict/segment_dataset.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/report/picture.hpp"
#include "pomona/store/linked_file.hpp"
#include "pomona/store/model_file.hpp"
#include "pomona/store/published_weights.hpp"
#include "pomona/train/train_detector.hpp"
#include "pomona/train/train_segmenter.hpp"

#ifdef __CUDACC__
#include "pomona/cuda/backend.hpp"
#endif
