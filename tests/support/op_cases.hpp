// Small graphs that reach every op, and every fusion, on awkward shapes. One list serves the gradient check and the
// comparison of each back end with the plain one.
#pragma once

#include "pomona/detection/atss_head.hpp"
#include "pomona/detection/fsaf_head.hpp"
#include "pomona/detection/two_stage_head.hpp"
#include "pomona/layers/balanced_pyramid.hpp"
#include "pomona/layers/inverted_residual.hpp"
#include "pomona/layers/resnet.hpp"
#include "pomona/models/tree_part.hpp"
#include "pomona/ops/stack_levels.hpp"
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
  add("pooling and nearest resizing", [=](OpBench<G>& b) {
    const auto x = b.input(map);
    for (const auto& y : {adaptive_max(x, {3, 4}), mean_pool(x, 4), subsample(x), x * 0.2}) b.output(y);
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
  cases.push_back({"two bottlenecks and a top-down merge", [](OpBench<G>& b) {
                     const ResidualBlock first(b.scope(), {8, 8, 16, 1, true});
                     const ResidualBlock second(b.scope(), {16, 8, 16, 1, true});
                     b.parameters.freeze_statistics();
                     const Conv lateral(b.scope(), {.inputs = 16, .outputs = 8, .bias = init::constant(0)});
                     const auto fine = lateral(second(first(b.input(Shape::map(2, {3, 5}, 8)))));
                     b.output(upsample_add(fine, b.input(Shape::map(2, {2, 3}, 8))));
                   }});
  cases.push_back({"norms that a convolution measures for", [](OpBench<G>& b) {
                     const auto x = b.input(uneven_pyramid(2, 8));
                     b.output(GroupNorm(b.scope(), 16, 2)(Conv(b.scope(), {8, 16, 3})(x)));
                     b.output(ConvNorm(b.scope(), b.scope(), {8, 16, 1})(x));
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
}

template <class G>
struct LabelledScene {
  Photos<G> photos;
  Objects<G> objects;
  Shape cells{3, 1, 5, {{12, 16}, {6, 8}, {3, 4}, {2, 2}, {1, 1}}};

  /// Three photos: one with a crowd, one smaller, and one empty.
  explicit LabelledScene(OpBench<G>& b) : photos(b.graph, 3, {96, 128}), objects(b.graph, 3, 3) {
    b.give(photos.sizes, {{96, 128}, {50, 90}, {96, 20}});
    b.give(objects.counts, {{2, 3}, {1, 1}, {0, 0}});
    b.give(objects.seed, {7, 0});
    std::vector<Target> targets{
        {{9, 5, 70.5, 62}, 2}, {{21, 3.5, 126, 94}, 0}, {{0, 60, 40, 96}, Target::crowd}, {{30, 2, 85, 47}, 1}};
    targets.resize(9);
    b.give(objects.targets, targets);
  }

  RealTensor<G> outputs(OpBench<G>& b, int channels, double spread) const {
    return b.template input<typename G::Real>(cells.with_channels(channels), spread);
  }

  /// Of every size, some at the edges, and one with no width.
  static Detections<G> regions(OpBench<G>& b) {
    const Detections<G> all{b.graph.template input<Detection>("regions", Shape::matrix(3, 35)),
                            b.graph.template input<int>("counts", Shape::vector(3))};
    std::vector<Detection> boxes(105);
    Random random(1);
    for (int i = 0; i < 105; ++i) {
      const auto along = [&](double low, double high) { return static_cast<float>(random.uniform(low, high)); };
      boxes[i] = {
          .box = {along(0, 30), along(0, 20), along(55, i % 7 == 0 ? 400 : 128), along(40, i % 7 == 0 ? 300 : 96)},
          .anchor = i};
    }
    boxes[1].box.x2 = boxes[1].box.x1;
    b.give(all.boxes, boxes);
    b.give(all.counts, {35, 33, 2});
    return all;
  }
};

/// Rows of boxes, which every back end must find alike.
template <class G>
void report_detections(OpBench<G>& b, const Detections<G>& found) {
  b.report(b.graph.keep(found.counts));
  b.report_boxes(b.graph.keep(found.boxes), found.counts);
}

template <class HeadType, class G>
OpCase<G> dense_head_case(int anchors, double delta_spread) {
  return {HeadType::kind() + " losses and detections", [=](OpBench<G>& b) {
            Parameters unused;
            const HeadType head(unused, {32, 8}, {.classes = 3});
            const LabelledScene<G> scene(b);
            DenseOutputs<G> outputs{scene.outputs(b, 3 * anchors, 6), scene.outputs(b, 4 * anchors, delta_spread)};
            if (HeadType::kind() == "atss") outputs.centerness_logits = scene.outputs(b, 1, 3);
            for (const auto& loss : head.losses(outputs, scene.photos, scene.objects)) b.output(loss);
            report_detections(b, head.detections(outputs, scene.photos, {0.3, 0.5, 20, 30}));
          }};
}

template <class G>
void add_detection_cases(std::vector<OpCase<G>>& cases) {
  using Real = typename G::Real;
  cases.push_back(dense_head_case<AtssHead, G>(1, 8));
  cases.push_back(dense_head_case<RetinaHead, G>(9, 1));
  cases.push_back(dense_head_case<FsafHead, G>(1, 1));
  cases.push_back({"proposals and their losses", [](OpBench<G>& b) {
                     Parameters unused;
                     const Rpn rpn({unused, "rpn"}, {32, 8}, {true, 5, 1.0 / 9});
                     const LabelledScene<G> scene(b);
                     const DenseOutputs<G> outputs{scene.outputs(b, 3, 4), scene.outputs(b, 12, 0.5)};
                     for (const auto& loss : rpn.losses(outputs, scene.photos, scene.objects)) b.output(loss);
                     report_detections(b, rpn.proposals(outputs, scene.photos, 30, 40));
                   }});
  for (const bool balanced : {false, true}) {
    cases.push_back(
        {text("a box head's losses and detections, balanced ", balanced), [=](OpBench<G>& b) {
           const LabelledScene<G> scene(b);
           const auto assigned = max_iou_assign(scene.regions(b), 0.5F, scene.photos, scene.objects);
           const auto [regions, targets] = sample_proposals(assigned, {16, 4, 1, 0, balanced}, scene.objects);
           const auto classes = log_softmax(b.template input<Real>(regions.as_pixels(4), 3) * 0.5);
           const auto deltas = b.template input<Real>(regions.as_pixels(balanced ? 12 : 4), 2);
           const math::DeltaLoss penalty{{0.1, 0.2}, balanced ? 3 : 1, 0, balanced};
           const AnchorLosses<G> loss(targets);
           b.output(loss("class", math::ClassLoss{3}, classes, &math::Normalizers<Real>::regions));
           b.output(loss("box", penalty, deltas, &math::Normalizers<Real>::regions, 0.5));
           const auto moved = balanced ? regions : refine_regions(regions, deltas, penalty.coder, scene.photos);
           report_detections(b, decode_regions(moved, classes, deltas, penalty.coder, scene.photos, {0.2}));
         }});
  }
  for (const int channels : {3, 16}) {
    cases.push_back({text("RoIAlign, ", channels, " channels"), [=](OpBench<G>& b) {
                       const auto pyramid = b.input({3, channels, 3, {{24, 32}, {12, 16}, {6, 8}}});
                       b.output(roi_align(pyramid, 4, LabelledScene<G>::regions(b)));
                     }});
    cases.push_back({text("self-attention, ", channels, " channels"), [=](OpBench<G>& b) {
                       const Shape map = Shape::map(2, {channels == 3 ? 5 : 8, 3}, channels);
                       const auto queries = b.input(map);
                       const auto keys = b.template input<Real>(map);
                       b.output(self_attention("attention", queries, keys, b.template input<Real>(map)) + queries);
                     }});
  }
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
                     b.output(resize_concatenate<G>("odd", {part({8, 13}, 18), part({4, 5}, 16)}));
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
  add_detection_cases(cases);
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
