// Idea: do less, rather than share it out. The nine nearest cells lie within nine rows and columns of the object's
// centre, so one thread looks at 361 cells at most, once each, and keeps a sorted list of the best.
// Limit: latency. The work no longer grows with the photo, and is too little to fill a GPU.
//
// Read FindAtssCandidates in pomona/math/atss_assignment.hpp.
#pragma once

#include "ladders/assignment/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::assignment {

inline void shipped(Workbench& gpu, const Assignment& job) {
  gpu.launch(math::FindAtssCandidates{job.searches(), job.grid, job.objects, job.candidates});
  gpu.launch(job.find_thresholds());
  gpu.launch(job.assign_anchors());
}

}  // namespace ladders::assignment
