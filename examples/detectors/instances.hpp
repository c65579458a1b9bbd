// Instantiates every detector on one back end. With `extern` before it, a program links that instance instead.
#pragma once

#include "pomona/models/any_detector.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define POMONA_DETECTORS(linkage, Backend)                                                                             \
  linkage template Losses<TrainingGraph<Backend>> DetectorNet::losses(const Photos<TrainingGraph<Backend>>&,           \
                                                                      const Objects<TrainingGraph<Backend>>&) const;   \
  linkage template Detections<InferenceGraph<Backend>> DetectorNet::detections(const Photos<InferenceGraph<Backend>>&, \
                                                                               const SelectionRules&) const
// NOLINTEND(bugprone-macro-parentheses)
