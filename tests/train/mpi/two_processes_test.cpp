// Two processes' steps against one's on the doubled batch. mpirun starts this program twice.
#include <doctest/doctest.h>

#include "../tiny_net.hpp"
#include "pomona/models/atss.hpp"
#include "pomona/models/rcnn.hpp"
#include "pomona/train/mpi_processes.hpp"
#include "support/distance.hpp"

namespace pomona::test {
namespace {

const Processes& both() {
  static const Processes processes = [] {
    MPI_Init(nullptr, nullptr);
    std::atexit([] { MPI_Finalize(); });
    Processes joined = mpi_processes(MPI_COMM_WORLD);
    joined.bucket_size = 1000;
    return joined;
  }();
  REQUIRE(processes.count == 2);
  return processes;
}

template <class Net>
void check_halves_match_whole(Net net, const BatchFor<Net>& whole) {
  net.parameters.initialize(0);
  net.parameters.freeze_statistics();
  const std::vector<float> start = all_values(net.parameters);
  const auto take_steps = [&](const BatchFor<Net>& batch, const Processes& processes) {
    Net copy = net;
    Trainer trainer(copy, Reference<float>{}, {Optimizer::Rule::sgd, 1e-4, 5}, 0, processes);
    std::vector<double> losses;
    for (int step = 0; step < 2; ++step) {
      for (const NamedLoss& loss : trainer.step(batch, 0.01)) losses.push_back(loss.value);
    }
    trainer.store();
    return std::pair(losses, all_values(copy.parameters));
  };
  BatchFor<Net> half{both().share_of(whole.images), both().share_of(whole.labels)};
  if constexpr (!SegmentationModel<Net>) half.first_image = both().rank * half.images.size();
  const auto expected = take_steps(whole, {});
  const auto actual = take_steps(half, both());
  CHECK(largest_difference(actual.first, expected.first) <= 1e-5);
  CHECK(largest_difference(actual.second, expected.second) <= 1e-5 * largest_difference(start, expected.second) + 1e-7);
  CHECK(largest_difference(start, expected.second) > 1e-3);
  CHECK(std::ranges::min(expected.first) > 0);
  CHECK(actual.second == both().from_first(actual.second));
}

/// The halves differ in size, and in how many objects they have.
ObjectBatch four_photos(bool second_half_empty) {
  ObjectBatch batch;
  Random random(2);
  for (const Extent size : {Extent{64, 90}, Extent{50, 70}, Extent{64, 64}, Extent{64, 60}}) {
    std::ranges::generate(batch.images.emplace_back(Image::black(size)).rgb, [&] { return random.below(256); });
  }
  batch.labels = {{{{8, 6, 55, 49}, 0}, {{40, 11, 87, 60}, 1}}, {{{4, 2, 62, 48}, 1}}, {}, {}};
  if (!second_half_empty) batch.labels[3] = {{{3, 2, 58, 61}, 0}};
  return batch;
}

TEST_CASE("two processes train a detector as one does, even if one of them sees no objects") {
  for (const bool empty : {false, true}) {
    CAPTURE(empty);
    check_halves_match_whole(
        AtssResNet{{.depth = 18, .width = 4}, {.width = 8}, {.classes = 2, .tower_depth = 1, .norm_groups = 2}},
        four_photos(empty));
    check_halves_match_whole(Rcnn<ResNet>{{18, 4}, rcnn_fpn(8), {.classes = 2, .hidden = 8, .samples = 16}},
                             four_photos(empty));
  }
}

TEST_CASE("two processes train a segmenter as one does, even if one of them sees no labels") {
  for (const int ignored : {5, 64}) {
    MaskBatch batch = noise_batch(1);
    auto [image, mask] = red_noise(Random(2));
    std::fill_n(mask.labels.begin(), ignored, Mask::ignored);
    batch.images.push_back(image);
    batch.labels.push_back(mask);
    check_halves_match_whole(TinyNet{}, batch);
  }
}

TEST_CASE("shares of any list join up again") {
  for (std::vector<int> all; all.size() < 6; all.push_back(static_cast<int>(all.size())))
    CHECK(both().join(both().share_of(all)) == all);
  CHECK(both().any(both().rank == 1));
  CHECK(!both().any(false));
}

}  // namespace
}  // namespace pomona::test
