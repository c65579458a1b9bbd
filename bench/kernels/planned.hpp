// A problem as one of pomona's plans. It is recorded as a model would record it, so the plan chooses the kernels.
#pragma once

#include <optional>
#include <utility>

#include "kernels/detection_values.hpp"
#include "kernels/machine.hpp"
#include "pomona/graph/plan.hpp"
#include "pomona/layers/stem.hpp"
#include "pomona/math/detection_losses.hpp"
#include "pomona/ops/anchor_loss.hpp"
#include "pomona/ops/atss_assign.hpp"
#include "pomona/ops/attention_gates.hpp"
#include "pomona/ops/nearest.hpp"
#include "pomona/ops/suppress.hpp"

namespace bench {

/// Fresh memory can hold the last contender's right answer, which would hide a result that is never written.
template <class Backend>
struct Wiping : Backend {
  std::shared_ptr<std::byte> allocate(std::size_t bytes) const {
    std::shared_ptr<std::byte> memory = Backend::allocate(bytes);
    Backend::zero(memory.get(), bytes);
    return memory;
  }
};

template <class Backend>
class Planned {
  using G = TrainingGraph<Wiping<Backend>>;

 public:
  /// A backward pass is repeated alone, so it needs a plan that keeps all that the forward pass left.
  Planned(const Problem& problem, const Backend& backend) : problem_(problem) {
    record();
    for (Parameter& parameter : parameters_) {
      if (parameter.role == Role::weight) parameter.values = drawn<float>(parameter.name, parameter.size());
    }
    parameters_.initialize(0);
    runtime_.emplace(parameters_, Wiping<Backend>{backend}, Mode::training);
    plan_.emplace(graph_, *runtime_, forward() ? PlanStyle::fast : PlanStyle::inspectable);
    for (const auto& pending : std::exchange(writes_, {})) pending();

    const auto& steps = plan_->steps();
    const auto first = forward() ? steps.begin() : std::ranges::find(steps, "first gradient", &Step::name);
    require(first != steps.end(), "the plan has no backward pass");
    for (const Step& step : std::span(steps.begin(), first)) step.run(runtime_->backend());
    timed_ = {first, steps.end()};
  }

  void launch() {
    for (const Step& step : timed_) step.run(runtime_->backend());
  }

  Results results() {
    Results results;
    for (const auto& [name, read] : reads_) results[name] = read();
    for (const ParameterId id : parameters_.ids()) {
      if (!parameters_[id].learns()) continue;
      results[parameters_[id].name] =
          runtime_->download(runtime_->gradients() + runtime_->offset(id), parameters_[id].size());
    }
    return results;
  }

 private:
  using Step = pomona::Step<Wiping<Backend>>;

  bool forward() const { return problem_.pass == Pass::forward; }

  void record() {
    const Problem& p = problem_;
    const Scope scope(parameters_, "layer");
    switch (p.family) {
      case Family::conv: return apply(Conv(scope, {p.channels, p.outputs, p.kernel, p.stride}));
      case Family::depthwise: return apply(DepthwiseConv(scope, {p.channels, p.kernel, p.stride}));
      case Family::batch_norm: return apply(BatchNorm(scope, p.channels));
      case Family::group_norm: return apply(GroupNorm(scope, p.channels, 32));
      case Family::merge: return output(upsample_add(input("fine", p.input()), input("x", p.input().strided(2))));
      case Family::gates: return record_gates(scope);
      case Family::stem: return record_stem(scope);
      case Family::focal: return record_focal_loss();
      case Family::assign: return record_assignment();
      case Family::nms: return record_suppression();
    }
  }

  /// A pass then does no work for the others, and a filter is packed beforehand.
  void freeze_unused() {
    const bool learns = problem_.convolves() ? problem_.pass == Pass::filter_gradient : !forward();
    for (Parameter& parameter : parameters_) {
      parameter.frozen = parameter.role == Role::weight ? !learns : problem_.family != Family::batch_norm;
    }
  }

  void apply(const auto& layer) {
    freeze_unused();
    output(layer(input("x", problem_.input())));
  }

  void record_gates(const Scope& scope) {
    const ParameterId weight = scope.parameter("weight", {problem_.channels}, {});
    const auto logits = input("logits", problem_.input().with_extent({1, 1}));
    apply([&](Tensor<G> x) { return attention_gates("gates", x, logits, weight); });
  }

  void record_stem(const Scope& scope) {
    const Problem& p = problem_;
    require(p.levels == 1 && p.channels == 3 && p.stride == 2 && (p.kernel == 3 || p.kernel == 7),
            "a stem takes one level of 3 channels, at stride 2, through a window of 3 or 7");
    const Photos<G> photos = whole_photos(p.size);
    give(photos.rgb, [](Random& random) { return static_cast<std::uint8_t>(random.bits()); });
    const auto record_as = [&]<class Design>(Design) {
      const Stem<Design> stem(scope, scope / "norm", p.outputs);
      freeze_unused();
      output(stem(normalize(photos)));
    };
    if (p.pools()) return record_as(math::ResNetStem{});
    p.outputs == math::HrNetStem::outputs ? record_as(math::HrNetStem{}) : record_as(math::MobileNetStem{});
  }

  void record_focal_loss() {
    const int classes = problem_.channels;
    const auto targets = graph_.template input<math::AnchorTarget>("targets", problem_.input().with_channels(1));
    write(targets, drawn_targets(problem_));
    const auto logits = input<float>("x", problem_.input());
    output(AnchorLosses<G>(targets)("loss", math::FocalLoss{classes}, logits, &math::Normalizers<float>::positives));
  }

  void record_assignment() {
    const Scene scene(problem_);
    const Objects<G> objects(graph_, problem_.batch, problem_.channels);
    write(objects.targets, scene.objects);
    write(objects.counts, scene.counts);
    const auto assigned = graph_.keep(atss_assign(scene.grid, whole_photos(scene.photo), objects));
    reads_["y"] = [=, this] { return owners(plan_->read(assigned)); };
  }

  void record_suppression() {
    const Candidates<G> candidates(graph_, "boxes", problem_.batch, problem_.channels);
    give(graph_.keep(candidates.boxes), [this](Random& random) { return Detection{box_in(problem_.size, random)}; });
    give(graph_.keep(candidates.scores), [](Random& random) { return static_cast<float>(random.uniform()); });
    const Detections<G> kept = suppress("kept", candidates, 0, {});
    reads_["y"] = [this, boxes = graph_.keep(kept.boxes), counts = graph_.keep(kept.counts)] {
      std::vector<float> corners;
      Index first = 0;
      for (const int count : plan_->read(counts)) {
        for (const Detection& one : plan_->read(boxes, first, count))
          corners.insert(corners.end(), {one.box.x1, one.box.y2});
        first += boxes.shape.channels;
      }
      return corners;
    };
  }

  Photos<G> whole_photos(Extent size) {
    const Photos<G> photos(graph_, problem_.batch, size);
    write(photos.sizes, std::vector(problem_.batch, size));
    return photos;
  }

  /// Once there is a plan.
  template <class T>
  void write(const Tensor<G, T>& tensor, std::vector<T> values) {
    writes_.push_back([this, tensor, kept = std::move(values)] { plan_->write(tensor, kept); });
  }

  template <class T>
  void give(const Tensor<G, T>& tensor, auto draw) {
    Random random = Random(0).fork(tensor.name());
    std::vector<T> values(tensor.shape.elements());
    for (T& value : values) value = draw(random);
    write(tensor, std::move(values));
  }

  /// Only "x" can need a gradient.
  template <class T = typename G::Element>
  Tensor<G, T> input(const std::string& name, const Shape& shape) {
    const auto x = graph_.template input<T>(name, shape, name == "x" && problem_.pass == Pass::input_gradient);
    write(x, drawn<T>(name, shape.elements()));
    if (x.needs_gradient) reads_["dx"] = [=, this] { return widened(plan_->read_gradient(x)); };
    return x;
  }

  template <class T>
  void output(Tensor<G, T> y) {
    if (!forward()) return graph_.differentiate(y, input<T>("dy", y.shape));
    reads_["y"] = [this, kept = graph_.keep(y)] { return widened(plan_->read(kept)); };
  }

  Problem problem_;
  Parameters parameters_;
  G graph_{parameters_};
  std::vector<std::function<void()>> writes_;
  std::map<std::string, std::function<std::vector<float>()>> reads_;
  std::optional<Runtime<Wiping<Backend>>> runtime_;
  std::optional<Plan<G>> plan_;
  std::span<const Step> timed_;
};

template <class Backend>
Contender planned_on(std::string name, const Backend& backend) {
  return {std::move(name), [=](const Problem& problem) { return instance_of<Planned<Backend>>(problem, backend); }};
}

}  // namespace bench
