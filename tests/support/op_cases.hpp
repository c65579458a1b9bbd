// Small graphs that reach every op, and every fusion, on awkward shapes. One list serves the gradient check and the
// comparison of each back end with the plain one.
#pragma once

#include "pomona/detection/atss_head.hpp"
#include "pomona/layers/fpn.hpp"
#include "pomona/layers/inverted_residual.hpp"
#include "pomona/layers/resnet.hpp"
#include "pomona/models/tree_part.hpp"
#include "support/op_bench.hpp"

namespace pomona::test {

template <class G>
struct OpCase {
  std::string name;
  std::function<void(OpBench<G>&)> record;
};

inline Shape uneven_pyramid(int batch, int channels) { return {batch, channels, 3, {{17, 19}, {5, 3}, {1, 2}}}; }

template <class G>
void add_pointwise_cases(std::vector<OpCase<G>>& cases, int channels) {
  const auto add = [&](const char* name, auto record) {
    cases.push_back({text(name, ", ", channels, " channels"), record});
  };
  const Shape map = Shape::map(2, {7, 10}, channels);
  add("activations", [=](OpBench<G>& b) {
    const auto x = b.input(map, 5);
    for (const auto kind : {Activation::relu, Activation::hard_sigmoid, Activation::hard_swish})
      b.output(activate(kind, x));
  });
  add("sums", [=](OpBench<G>& b) {
    const auto x = b.input(map);
    b.output(x + x + b.input(map) + x);
  });
  add("max pool", [=](OpBench<G>& b) { b.output(max_pool(b.input(map))); });
  add("upsample and add", [=](OpBench<G>& b) {
    b.output(upsample_add(b.input(map), b.input(map.with_extent({4, 3}))));
  });
  add("stack levels", [=](OpBench<G>& b) {
    const auto x = b.input(map);
    b.output(stack_levels<G>("stack", {x, b.input(map.with_extent({3, 1})), x}));
  });
  add("channel gate", [=](OpBench<G>& b) {
    const auto x = b.input(uneven_pyramid(2, channels));
    b.output(gate_channels(x, global_mean(x)));
  });
  add("batch norm, live", [=](OpBench<G>& b) {
    const BatchNorm norm(b.scope(), channels);
    b.output(activate(Activation::hard_swish, norm(b.input(uneven_pyramid(2, channels)))));
    b.output(relu(BatchNorm(b.scope(), channels)(b.input(map)) + b.input(map)));
    b.output(BatchNorm(b.scope(), channels)(b.input(map)) + b.input(map));
  });
  add("batch norm, stored", [=](OpBench<G>& b) {
    const BatchNorm norm(b.scope(), channels);
    b.parameters.freeze_statistics();
    b.output(relu(norm(b.input(map))));
  });
  add("group norm", [=](OpBench<G>& b) {
    b.output(relu(
        GroupNorm(b.scope(), channels, channels % 3 == 0 ? channels / 3 : 1)(b.input(uneven_pyramid(2, channels)))));
  });
  for (const int kernel : {3, 5}) {
    for (const int stride : {1, 2}) {
      add(text("depthwise ", kernel, '/', stride).c_str(), [=](OpBench<G>& b) {
        const DepthwiseConv conv(b.scope(), {channels, kernel, stride});
        b.output(conv(b.input(uneven_pyramid(1, channels))));
        b.output(conv(b.input(map)));
      });
    }
  }
}

template <class G>
void add_conv_cases(std::vector<OpCase<G>>& cases) {
  for (const ConvOptions& shape :
       std::vector<ConvOptions>{{3, 16, 7, 2}, {8, 24, 1, 2}, {18, 5, 3, 1}, {16, 8, 3, 2}}) {
    const std::string name = text("conv ", shape.inputs, " to ", shape.outputs, ", ", shape.kernel, '/', shape.stride);
    const Shape input = Shape::map(2, {9, 6}, shape.inputs);
    const Shape output = input.strided(shape.stride).with_channels(shape.outputs);
    cases.push_back({name + " with bias", [=](OpBench<G>& b) {
                       ConvOptions biased = shape;
                       biased.bias = init::constant(0);
                       const Conv conv(b.scope(), biased);
                       b.output(relu(conv(b.input(input)) + b.input(output)));
                       b.output(conv.precisely(b.input(uneven_pyramid(1, shape.inputs))));
                       b.output(activate(Activation::hard_swish, conv(b.input(input))));
                     }});
    cases.push_back({name + " with a folded norm", [=](OpBench<G>& b) {
                       const ConvNorm layer(b.scope(), b.scope(), shape);
                       b.parameters.freeze_statistics();
                       const auto x = b.input(input);
                       b.output(relu(b.input(output) + layer(x)));
                       b.output(layer(x));
                     }});
  }
}

template <class G>
void add_block_cases(std::vector<OpCase<G>>& cases) {
  cases.push_back({"bottleneck, partly frozen", [](OpBench<G>& b) {
                     const Scope scope = b.scope();
                     const ResidualBlock block(scope, {8, 4, 16, 2, true});
                     b.parameters.freeze_statistics();
                     for (const char* part : {".conv1", ".bn1", ".bn2", ".conv3"})
                       b.parameters.freeze(scope.name() + part);
                     b.output(block(b.input(Shape::map(2, {6, 5}, 8))));
                   }});
  cases.push_back({"inverted residual, stored statistics", [](OpBench<G>& b) {
                     const InvertedResidual block(b.scope(), 8, {5, 24, 8, 8, Activation::relu, 1}, {});
                     b.parameters.freeze_statistics();
                     b.output(block(b.input(Shape::map(2, {6, 5}, 8))));
                   }});
  cases.push_back({"level scales", [](OpBench<G>& b) {
                     std::vector<ParameterId> scales(3);
                     for (ParameterId& scale : scales) scale = b.scope().parameter("scale", {}, {});
                     b.output(scale_levels("scaled", b.template input<typename G::Real>(uneven_pyramid(2, 4)), scales));
                   }});
  cases.push_back(
      {"ATSS losses", [](OpBench<G>& b) {
         using Real = typename G::Real;
         Parameters unused;
         const AtssHead head({unused, "head"}, Fpn({unused, "neck"}, {1, 1, 1, 1}, {32}), {});
         const Shape cells{3, 1, 5, {{12, 16}, {6, 8}, {3, 4}, {2, 2}, {1, 1}}};
         const Photos photos(b.graph, 3, {96, 128});
         const Objects objects(b.graph, 3, 2);
         b.give(photos.sizes, {{96, 128}, {50, 90}, {96, 20}});
         b.give(objects.counts, {2, 1, 0});
         b.give(objects.targets, {{{9, 5, 70.5, 62}, 2}, {{21, 3.5, 126, 94}, 0}, {{30, 2, 85, 47}, 1}, {}, {}, {}});
         const DenseOutputs<G> outputs{b.template input<Real>(cells.with_channels(3), 6),
                                       b.template input<Real>(cells.with_channels(4), 8),
                                       b.template input<Real>(cells, 3)};
         for (const auto& loss : head.losses(outputs, photos, objects)) b.output(loss);
       }});
}

template <class G>
void add_segmentation_cases(std::vector<OpCase<G>>& cases) {
  for (const int channels : {3, 24}) {
    const Shape map = Shape::map(2, {17, 19}, channels);
    cases.push_back({text("attention, ", channels, " channels"), [=](OpBench<G>& b) {
                       const ParameterId weight = b.scope().parameter("weight", {channels}, {});
                       const auto x = b.input(map);
                       b.output(attention_gates("gates", x, b.input(map.with_extent({1, 1}), 3), weight) + x);
                     }});
    cases.push_back({text("L2 norm, ", channels, " channels"), [=](OpBench<G>& b) {
                       b.output(l2_normalize("norm", b.input(map), b.scope().parameter("gamma", {channels}, {})));
                     }});
    cases.push_back({text("pooling and resizing, ", channels, " channels"), [=](OpBench<G>& b) {
                       const auto x = b.input(map.with_extent({4, 11}));
                       for (const int bins : {1, 3, 6}) b.output(resize_add(x, adaptive_mean(x, bins)));
                     }});
  }
  cases.push_back({"concatenation", [](OpBench<G>& b) {
                     const auto part = [&](Extent size, int channels) {
                       return b.input(Shape::map(2, size, channels));
                     };
                     b.output(resize_concatenate<G>("joined", {part({8, 13}, 8), part({1, 2}, 24), part({4, 5}, 16)}));
                   }});
  for (const Extent size : {Extent{12, 32}, Extent{7, 27}}) {
    cases.push_back({text("pixel cross-entropy, ", size.width, " wide"), [=](OpBench<G>& b) {
                       const auto labels = b.graph.template input<std::uint8_t>("labels", Shape::map(2, size, 1));
                       std::vector<std::uint8_t> mask(labels.shape.elements());
                       Random random(0);
                       std::ranges::generate(mask, [&] { return random.chance(0.2) ? 255 : random.below(4); });
                       b.give(labels, mask);
                       const auto logits = b.template input<typename G::Real>(Shape::map(2, {3, 8}, 4), 4);
                       b.output(pixel_cross_entropy("loss", logits, labels, 0.4));
                       b.report(best_classes(logits, size));
                     }});
  }
}

template <class G>
std::vector<OpCase<G>> op_cases() {
  std::vector<OpCase<G>> cases;
  // Single lanes only; whole, half and single lanes on a CPU; and whole lanes on a GPU.
  for (const int channels : {3, 27, 40}) add_pointwise_cases(cases, channels);
  add_conv_cases(cases);
  add_block_cases(cases);
  add_segmentation_cases(cases);
  return cases;
}

template <class Backend>
Evaluation evaluate_op(std::size_t index, const Trial& trial) {
  using G = TrainingGraph<Backend>;
  OpBench<G> bench(trial);
  op_cases<G>().at(index).record(bench);
  return bench.run();
}

}  // namespace pomona::test
