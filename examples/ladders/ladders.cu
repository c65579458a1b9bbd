// Every ladder, from the bottom up. The tests and the benchmark take their rungs from these lists.
#include "ladders/assignment/recomputed_distances.hpp"
#include "ladders/assignment/shipped.hpp"
#include "ladders/assignment/stored_distances.hpp"
#include "ladders/assignment/warp_search.hpp"
#include "ladders/attention/shipped.hpp"
#include "ladders/attention/stored_steps.hpp"
#include "ladders/attention/thread_per_pixel.hpp"
#include "ladders/attention/warp_per_pixel.hpp"
#include "ladders/attention/wide_teams.hpp"
#include "ladders/convolution/async_copies.hpp"
#include "ladders/convolution/register_tiles.hpp"
#include "ladders/convolution/shared_tiles.hpp"
#include "ladders/convolution/shipped.hpp"
#include "ladders/convolution/tensor_cores.hpp"
#include "ladders/convolution/thread_per_output.hpp"
#include "ladders/depthwise/shipped.hpp"
#include "ladders/depthwise/strips.hpp"
#include "ladders/depthwise/thread_per_output.hpp"
#include "ladders/depthwise/wide_loads.hpp"
#include "ladders/focal_loss/block_tree.hpp"
#include "ladders/focal_loss/shipped.hpp"
#include "ladders/focal_loss/stored_terms.hpp"
#include "ladders/focal_loss/warp_shuffles.hpp"

namespace ladders {

Ladder<Convolution> Convolution::ladder() {
  return {{"thread_per_output", convolution::thread_per_output}, {"shared_tiles", convolution::shared_tiles},
          {"register_tiles", convolution::register_tiles},       {"tensor_cores", convolution::tensor_cores},
          {"async_copies", convolution::async_copies},           {"shipped", convolution::shipped}};
}

Ladder<Depthwise> Depthwise::ladder() {
  return {{"thread_per_output", depthwise::thread_per_output},
          {"wide_loads", depthwise::wide_loads},
          {"strips", depthwise::strips},
          {"shipped", depthwise::shipped}};
}

Ladder<Attention> Attention::ladder() {
  return {{"stored_steps", attention::stored_steps},
          {"thread_per_pixel", attention::thread_per_pixel},
          {"warp_per_pixel", attention::warp_per_pixel},
          {"wide_teams", attention::wide_teams},
          {"shipped", attention::shipped}};
}

Ladder<FocalLoss> FocalLoss::ladder() {
  return {{"stored_terms", focal_loss::stored_terms},
          {"block_tree", focal_loss::block_tree},
          {"warp_shuffles", focal_loss::warp_shuffles},
          {"shipped", focal_loss::shipped}};
}

Ladder<Assignment> Assignment::ladder() {
  return {{"stored_distances", assignment::stored_distances},
          {"recomputed_distances", assignment::recomputed_distances},
          {"warp_search", assignment::warp_search},
          {"shipped", assignment::shipped}};
}

}  // namespace ladders
