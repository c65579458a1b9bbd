// Checks any float back end against Reference. Inputs are small whole numbers, so every result must match exactly.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <vector>

#include "cuda/probes.hpp"
#include "pomona/core/error.hpp"
#include "pomona/core/random.hpp"
#include "pomona/cpu/reference.hpp"

namespace pomona::test {

using Floats = std::vector<float>;
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

template <class To, class From>
std::vector<To> convert(const std::vector<From>& values) {
  std::vector<To> converted(values.size());
  std::transform(values.begin(), values.end(), converted.begin(), [](From value) { return static_cast<To>(value); });
  return converted;
}

/// A copy of `values` in a back end's memory, with no slack after it.
template <class T, class Backend>
class DeviceArray {
 public:
  template <class From>
  DeviceArray(const Backend& backend, const std::vector<From>& values)
      : backend_(backend), size_(values.size()), memory_(backend.allocate(size_ * sizeof(T))) {
    if (size_ > 0) backend.upload(data(), convert<T>(values).data(), size_ * sizeof(T));
  }

  T* data() const { return reinterpret_cast<T*>(memory_.get()); }

  std::vector<T> read() const {
    std::vector<T> values(size_);
    if (size_ > 0) backend_.download(values.data(), data(), size_ * sizeof(T));
    return values;
  }

  Floats floats() const { return convert<float>(read()); }

 private:
  Backend backend_;
  std::size_t size_;
  std::shared_ptr<std::byte> memory_;
};

template <class T, class Backend, class From>
DeviceArray<T, Backend> put(const Backend& backend, const std::vector<From>& values) {
  return {backend, values};
}

/// An output, in which anything left unwritten fails the comparison.
template <class T, class Backend>
DeviceArray<T, Backend> unwritten(const Backend& backend, Index count) {
  return {backend, Floats(count, not_a_number)};
}

inline Floats whole_numbers(Random random, Index count, int low = -3, int high = 3) {
  Floats values(count);
  for (float& value : values) value = static_cast<float>(low + random.below(high - low + 1));
  return values;
}

/// NaN equals nothing, so it fails.
inline void check_equal(const Floats& actual, const Floats& expected) {
  REQUIRE(actual.size() == expected.size());
  const auto got = std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
  const auto wanted = expected.begin() + (got - actual.begin());
  const bool equal = got == actual.end();
  CHECK_MESSAGE(equal, (equal ? "" : text("element ", got - actual.begin(), " is ", *got, ", not ", *wanted)));
}

/// Compares what compute(device) returns for `backend` and for a Reference with the same elements.
template <class Backend, class Compute>
void check_against_reference(const Backend& backend, Compute compute) {
  check_equal(compute(backend), compute(Reference<float, typename Backend::Element>{}));
}

inline Floats joined(Floats first, const Floats& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Shape pyramid(int batch, const std::vector<Extent>& extents, int channels) {
  Shape shape{batch, channels, static_cast<int>(extents.size())};
  std::copy(extents.begin(), extents.end(), shape.extents);
  return shape;
}

inline Shape random_shape(Random& random, int longest_side, int channels) {
  std::vector<Extent> extents(1 + random.below(3));
  for (Extent& extent : extents) extent = {1 + random.below(longest_side), 1 + random.below(longest_side)};
  return pyramid(1 + random.below(3), extents, channels);
}

// Convolution.

inline math::ConvGeometry conv_geometry(const Shape& input, int outputs, int kernel, int stride) {
  return {input, input.strided(stride).with_channels(outputs), kernel, stride};
}

inline std::vector<math::ConvGeometry> awkward_convolutions() {
  const std::vector<Extent> five_levels{{7, 10}, {4, 5}, {2, 3}, {1, 2}, {1, 1}};
  return {conv_geometry(Shape::map(1, {1, 1}, 1), 1, 1, 1),         conv_geometry(Shape::map(2, {13, 18}, 3), 16, 7, 2),
          conv_geometry(pyramid(2, five_levels, 16), 1, 3, 1),      conv_geometry(pyramid(1, five_levels, 8), 4, 3, 1),
          conv_geometry(pyramid(2, {{9, 8}, {1, 3}}, 8), 24, 3, 2), conv_geometry(Shape::map(1, {5, 7}, 18), 36, 3, 1),
          conv_geometry(Shape::map(1, {11, 13}, 136), 168, 1, 1),   conv_geometry(Shape::map(3, {5, 6}, 72), 24, 1, 2),
          conv_geometry(Shape::map(1, {2, 8}, 8), 8, 5, 3),         conv_geometry(Shape::map(1, {23, 25}, 8), 8, 3, 1)};
}

inline std::vector<math::ConvGeometry> random_convolutions(int count) {
  Random random(1);
  const auto channels = [&] { return random.chance(0.5) ? 8 * (1 + random.below(4)) : 1 + random.below(20); };
  std::vector<math::ConvGeometry> geometries(count);
  for (math::ConvGeometry& geometry : geometries) {
    const Shape input = random_shape(random, 8, channels());
    const int outputs = channels();
    const int kernel = 1 + 2 * random.below(3);
    geometry = conv_geometry(input, outputs, kernel, 1 + random.below(2));
  }
  return geometries;
}

struct Epilogue {
  enum class Residual { none, apart, in_place };

  bool scale = false;
  bool bias = false;
  Residual residual = Residual::none;
  Activation activation = Activation::none;
};

template <class Out, class Backend>
Floats convolve(const Backend& backend, const math::ConvGather& gather, Epilogue epilogue) {
  using T = typename Backend::Element;
  const math::ConvGeometry& geometry = gather.geometry;
  const Index results = gather.destination().elements();
  const auto weights =
      put<float>(backend, whole_numbers(Random(1), Index{geometry.output.channels} * geometry.patch_size()));
  const auto scale = put<float>(backend, whole_numbers(Random(2), geometry.output.channels, 1, 3));
  const auto packed = unwritten<T>(backend, backend.packed_filter_size(gather));
  backend.launch(
      math::PackFilter<T, float>{gather, weights.data(), epilogue.scale ? scale.data() : nullptr, packed.data()});

  const auto source = put<T>(backend, whole_numbers(Random(3), gather.source().elements()));
  const auto bias = put<float>(backend, whole_numbers(Random(4), gather.destination().channels));
  const auto residual = put<Out>(backend, whole_numbers(Random(5), results));
  const auto destination =
      epilogue.residual == Epilogue::Residual::in_place ? residual : unwritten<Out>(backend, results);
  backend.launch(
      math::Convolve<T, float, Out>{gather, source.data(), packed.data(), epilogue.bias ? bias.data() : nullptr,
                                    epilogue.residual == Epilogue::Residual::none ? nullptr : residual.data(),
                                    epilogue.activation, destination.data()});
  return destination.floats();
}

template <class Out, class Backend>
void check_convolve(const Backend& backend, const math::ConvGather& gather, Epilogue epilogue) {
  check_against_reference(backend, [&](const auto& device) { return convolve<Out>(device, gather, epilogue); });
}

template <class Backend>
void check_filter_gradient(const Backend& backend, const math::ConvGeometry& geometry) {
  using T = typename Backend::Element;
  check_against_reference(backend, [&](const auto& device) {
    const Index size = Index{geometry.output.channels} * geometry.patch_size();
    const auto input = put<T>(device, whole_numbers(Random(1), geometry.input.elements()));
    const auto gradient = put<T>(device, whole_numbers(Random(2), geometry.output.elements()));
    const auto partials = unwritten<float>(device, size * device.filter_gradient_splits(geometry));
    device.launch(math::FilterGradient<T, float>{geometry, input.data(), gradient.data(), partials.data()});
    Floats total(size);
    Index i = 0;
    for (const float partial : partials.floats()) total[i++ % size] += partial;
    return total;
  });
}

/// All three passes. `variant` chooses among the epilogues and output types, which repeat every 12.
template <class Backend>
void check_convolution(const Backend& backend, const math::ConvGeometry& geometry, int variant) {
  using T = typename Backend::Element;
  INFO(text(geometry.input, " to ", geometry.output.channels, ", kernel ", geometry.kernel, ", stride ",
            geometry.stride, ", variant ", variant));
  const auto residual = [](int choice) { return static_cast<Epilogue::Residual>(choice % 3); };
  const math::ConvGather forward{geometry, math::ConvPass::forward};
  const Epilogue fused{variant % 2 == 0, variant % 6 != 0, residual(variant), static_cast<Activation>(variant % 4)};
  if (variant % 12 < 6) {
    check_convolve<T>(backend, forward, fused);
  } else {
    check_convolve<float>(backend, forward, fused);
  }
  check_convolve<T>(backend, {geometry, math::ConvPass::input_gradient},
                    {.scale = variant % 2 == 1, .residual = residual(variant + 1)});
  check_filter_gradient(backend, geometry);
}

template <class Backend>
void check_convolutions(const Backend& backend) {
  int variant = 0;
  for (const auto& geometries : {awkward_convolutions(), random_convolutions(26)}) {
    for (const math::ConvGeometry& geometry : geometries) check_convolution(backend, geometry, variant++);
  }
}

// Traversals.

inline std::vector<Shape> awkward_shapes() {
  std::vector<Shape> shapes{Shape::vector(1),           Shape::map(0, {3, 3}, 8),
                            Shape::map(2, {17, 31}, 1), pyramid(2, {{16, 17}, {8, 9}, {4, 5}, {2, 3}, {1, 1}}, 8),
                            Shape::map(1, {3, 5}, 18),  Shape::map(2, {3, 3}, 72),
                            Shape::matrix(5, 67),       Shape::matrix(3, 520),
                            Shape::matrix(2, 2104)};
  Random random(2);
  for (const int channels : {3, 4, 24, 36}) shapes.push_back(random_shape(random, 9, channels));
  return shapes;
}

template <class Backend>
void check_items(const Backend& backend, Index count) {
  check_against_reference(backend, [&](const auto& device) {
    const auto values = put<float>(device, Floats(count, 1));
    device.launch(AddIndex{count, values.data()});
    return values.floats();
  });
}

template <class Backend>
void check_pixels(const Backend& backend, const Shape& shape) {
  using T = typename Backend::Element;
  check_against_reference(backend, [&](const auto& device) {
    const auto map = put<T>(device, whole_numbers(Random(1), shape.elements()));
    const auto bytes = put<typename MixPixels<T>::Byte>(device, whole_numbers(Random(2), shape.elements(), 0, 255));
    const auto per_channel = put<float>(device, whole_numbers(Random(3), shape.channels));
    const auto sink = put<T>(device, whole_numbers(Random(4), shape.elements()));
    const auto wide = unwritten<float>(device, shape.elements());
    device.launch(
        MixPixels<T>{shape, map.data(), bytes.data(), per_channel.data(), {sink.data(), sink.data()}, wide.data()});
    return joined(sink.floats(), wide.floats());
  });
}

template <int terms, int most_lanes = 64, class Backend>
void check_sum_over_pixels(const Backend& backend, const Shape& shape) {
  using T = typename Backend::Element;
  check_against_reference(backend, [&](const auto& device) {
    const auto map = put<T>(device, whole_numbers(Random(1), shape.elements()));
    const auto partials = unwritten<float>(device, Index{math::Chunk::count(shape)} * terms * shape.channels);
    device.launch(SumMoments<T, terms, most_lanes>{shape, map.data(), partials.data()});
    return partials.floats();
  });
}

template <class Backend>
void check_sum_over_channels(const Backend& backend, const Shape& shape) {
  using T = typename Backend::Element;
  check_against_reference(backend, [&](const auto& device) {
    const auto map = put<T>(device, whole_numbers(Random(1), shape.elements()));
    const auto results = put<float>(device, Floats(shape.pixels() * 2, 1));
    device.launch(SumRows<T>{shape, map.data(), results.data()});
    return results.floats();
  });
}

template <class Backend>
void check_sum_over_groups(const Backend& backend, const std::vector<int>& lengths) {
  std::vector<int> starts{0};
  for (const int length : lengths) starts.push_back(starts.back() + length);
  check_against_reference(backend, [&](const auto& device) {
    const auto firsts = put<int>(device, starts);
    const auto values = put<float>(device, whole_numbers(Random(1), starts.back()));
    const auto results = put<float>(device, Floats(lengths.size() * 2, 1));
    device.launch(SumRuns{static_cast<int>(lengths.size()), firsts.data(), values.data(), results.data()});
    return results.floats();
  });
}

template <class Backend>
void check_traversals(const Backend& backend) {
  for (const Index count : {0, 1, 128, 1001}) check_items(backend, count);
  for (const Shape& shape : awkward_shapes()) {
    INFO(text(shape));
    check_pixels(backend, shape);
    check_sum_over_pixels<1, 2>(backend, shape);
    check_sum_over_pixels<2>(backend, shape);
    check_sum_over_pixels<9>(backend, shape);
    check_sum_over_pixels<25>(backend, shape);
    check_sum_over_channels(backend, shape);
  }
  check_sum_over_groups(backend, {});
  check_sum_over_groups(backend, {0, 1, 2, 3, 17, 32, 33, 511, 513, 100'000});
  check_sum_over_groups(backend, std::vector<int>(1000, 2));
}

// Selection.

template <class Backend>
void check_top_k(const Backend& backend, const Shape& shape, const Floats& scores, float threshold, int capacity) {
  INFO(text(shape, ", threshold ", threshold, ", capacity ", capacity));
  check_against_reference(backend, [&](const auto& device) {
    const auto values = put<float>(device, scores);
    const auto indices = put<int>(device, Floats(Index{shape.planes()} * capacity, -1));
    const auto counts = put<int>(device, Floats(shape.planes(), -1));
    device.launch(math::TopK<float>{shape, values.data(), threshold, capacity, indices.data(), counts.data()});
    return joined(counts.floats(), indices.floats());
  });
}

/// Boxes on a coarse grid, so that many overlap, and some by exactly the threshold.
template <class Backend>
void check_nms(const Backend& backend, const std::vector<int>& counts, int capacity, int field, int most_kept) {
  INFO(text("capacity ", capacity, ", field ", field, ", most kept ", most_kept));
  const auto images = static_cast<int>(counts.size());
  Random random(3);
  const auto number = [&](int limit) { return static_cast<float>(random.below(limit)); };
  std::vector<Detection> boxes(counts.size() * capacity);
  for (Detection& detection : boxes) {
    const float x = number(field);
    const float y = number(field);
    detection = {{x, y, x + 2 + number(3), y + 2 + number(3)}, number(1000), random.below(2)};
  }
  std::vector<int> ranks(boxes.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i] = capacity - 1 - static_cast<int>(i % capacity);

  check_against_reference(backend, [&](const auto& device) {
    const auto candidates = put<Detection>(device, boxes);
    const auto order = put<int>(device, ranks);
    const auto lengths = put<int>(device, counts);
    const auto kept = put<Detection>(device, std::vector<Detection>(counts.size() * most_kept));
    const auto kept_counts = put<int>(device, Floats(images, -1));
    device.launch(math::Nms{images, capacity, candidates.data(), order.data(), lengths.data(), 0.5F, most_kept,
                            kept.data(), kept_counts.data()});
    Floats results = kept_counts.floats();
    for (const auto& [box, score, label, anchor] : kept.read()) {
      results.insert(results.end(), {box.x1, box.y1, box.x2, box.y2, score, static_cast<float>(label)});
    }
    return results;
  });
}

template <class Backend>
void check_selection(const Backend& backend) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const Floats special{0.0F, not_a_number, -0.0F, infinity, -1, 0.0F, -infinity, 1e-42F, -2, -not_a_number};
  check_top_k(backend, Shape::vector(10), special, -infinity, 12);
  check_top_k(backend, Shape::vector(10), special, infinity, 3);

  const Shape levels = pyramid(2, {{9, 11}, {1, 1}}, 3);
  check_top_k(backend, levels, whole_numbers(Random(1), levels.elements(), -20, 20), 2, 50);

  // More scores pass than a GPU sorts at once: with few ties, and with nothing but ties.
  const Shape large = Shape::vector(10'000);
  const Floats varied = whole_numbers(Random(2), large.elements(), -50'000, 50'000);
  check_top_k(backend, large, varied, -infinity, 100);
  check_top_k(backend, large, varied, -30'000, 50'000);
  check_top_k(backend, large, Floats(large.elements(), 0.5F), 0, 5000);

  check_nms(backend, {0, 1, 32, 33, 200}, 200, 8, 200);
  check_nms(backend, {300, 7}, 50'000, 30, 70);
}

}  // namespace pomona::test
