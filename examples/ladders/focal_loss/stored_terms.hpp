// Idea: store every term, and then fold the list in half until one number is left.
// Limit: launches. Only the end of a kernel lets one thread read another's sum, so a million terms take 20 folds.
#pragma once

#include "ladders/focal_loss/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::focal_loss {

struct StoreTerms : FocalLoss {
  float* list;

  POMONA_DEVICE void operator()(Index i) const { list[i] = term(i); }
};

struct Fold {
  float* list;
  Index kept;

  POMONA_DEVICE void operator()(Index i) const { list[i] += list[kept + i]; }
};

inline void stored_terms(Workbench& gpu, const FocalLoss& job) {
  auto* list = gpu.blank<float>(job.terms.count);
  gpu.launch(one_thread_each(job.terms.count, StoreTerms{job, list}));
  for (Index length = job.terms.count; length > 1; length -= length / 2) {
    gpu.launch(one_thread_each(length / 2, Fold{list, length - length / 2}));
  }
  gpu.launch(job.total(list, 1));
}

}  // namespace ladders::focal_loss
