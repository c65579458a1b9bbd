// What a program needs to load a model and run it on pixels in memory. It compiles sooner than "pomona/pomona.hpp",
// which adds training, scores and photo files.
#pragma once

#include "pomona/cpu/backend.hpp"
#include "pomona/models/atss.hpp"
#include "pomona/models/fsaf.hpp"
#include "pomona/models/rcnn.hpp"
#include "pomona/models/retinanet.hpp"
#include "pomona/models/tree_part.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/store/linked_file.hpp"
#include "pomona/store/model_file.hpp"

#ifdef __CUDACC__
#include "pomona/cuda/backend.hpp"
#endif
