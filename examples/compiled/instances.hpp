// Instantiates training and prediction for every model on one back end. With `extern` before it, a program links that
// instance instead.
#pragma once

#include "pomona/models/any_detector.hpp"
#include "pomona/models/tree_part.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/train/train_detector.hpp"
#include "pomona/train/train_segmenter.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define POMONA_MODELS(linkage, Backend)                                                                                \
  linkage template Losses<TrainingGraph<Backend>> DetectorNet::losses(const Photos<TrainingGraph<Backend>>&,           \
                                                                      const Objects<TrainingGraph<Backend>>&) const;   \
  linkage template Detections<InferenceGraph<Backend>> DetectorNet::detections(const Photos<InferenceGraph<Backend>>&, \
                                                                               const SelectionRules&) const;           \
  linkage template Losses<TrainingGraph<Backend>> TreePartNet::losses(const Photos<TrainingGraph<Backend>>&,           \
                                                                      Labels<TrainingGraph<Backend>>) const;           \
  linkage template Labels<InferenceGraph<Backend>> TreePartNet::classes(const Photos<InferenceGraph<Backend>>&) const; \
  linkage template void train(DetectorNet&, const Dataset&, Backend, const Recipe&, const RunOptions&);                \
  linkage template void train(TreePartNet&, const MaskDataset&, Backend, const Recipe&, const RunOptions&);            \
  linkage template void DetectorNet::record_benchmark(const Photos<InferenceGraph<Backend>>&) const;                   \
  linkage template void calibrate_counts(DetectorNet&, const Dataset&, Backend)
// NOLINTEND(bugprone-macro-parentheses)

// clang-tidy meets these templates in the tests, and would take minutes over each further back end.
#ifdef __clang_analyzer__
#define POMONA_DEFINE_MODELS(Backend) POMONA_MODELS(extern, Backend)
#else
#define POMONA_DEFINE_MODELS(Backend) POMONA_MODELS(, Backend)
#endif
