// Whole models against an oracle's stored answers. A Model names its fixture, builds a blank network, and renames the
// oracle's tensors to ours.
#pragma once

#include <doctest/doctest.h>

#include "pomona/cpu/backend.hpp"
#include "pomona/store/published_weights.hpp"
#include "support/distance.hpp"
#include "support/oracle.hpp"

namespace pomona::test {

inline TensorFile with_timm_names(TensorFile file, const MobileNetV3::Config& config) {
  published::rename_prefix(file, "backbone.", "");
  published::rename_torchvision_mobilenet(file, config);
  for (const std::string part : {"conv_stem", "bn1", "blocks"})
    published::rename_prefix(file, part, "backbone." + part);
  return file;
}

template <class Model>
struct Subject {
  Oracle oracle{Model::name};
  decltype(Model::blank()) net = Model::blank();

  Subject() { load_weights(net.parameters, Model::with_our_names(oracle.weights())); }

  TensorFile answers_under(const std::string& prefix) const {
    TensorFile file = oracle.answers;
    std::erase_if(file.tensors, [&](const auto& entry) { return !entry.first.starts_with(prefix); });
    published::rename_prefix(file, prefix, "");
    return Model::with_our_names(file);
  }
};

template <class Model>
const Subject<Model>& subject() {
  static const Subject<Model> shared;
  return shared;
}

/// One forward and backward pass.
template <class Backend, class Batch>
struct Pass {
  using G = TrainingGraph<Backend>;
  Runtime<Backend> runtime;
  G graph;
  RecordedLosses<G, Batch> recorded;
  Plan<G> plan;

  Pass(const auto& net, const Batch& batch, PlanStyle style)
      : runtime(net.parameters, {}, Mode::training),
        graph(net.parameters),
        recorded(graph, net, batch),
        plan(graph, runtime, style) {
    recorded.write(plan, batch);
    plan.run();
  }
};

/// Gradients and running statistics, in double.
template <class Model, class Batch>
void check_gradients(const Batch& batch) {
  const auto& net = subject<Model>().net;
  const TensorFile sketches = subject<Model>().answers_under("sketch/");
  const TensorFile full = subject<Model>().answers_under("full/");
  Pass<BasicCpu<double>, Batch> pass(net, batch, PlanStyle::fast);
  std::size_t checked = 0;
  double worst = 0;
  for (const ParameterId id : net.parameters.ids()) {
    const Parameter& parameter = net.parameters[id];
    if (parameter.frozen) continue;
    INFO(parameter.name);
    const double* all = parameter.learns() ? pass.runtime.gradients() : pass.runtime.weights();
    const double* own = all + pass.runtime.offset(id);
    const auto ours = weights::channels_first(std::vector<float>(own, own + parameter.size()), parameter.dimensions);
    const std::vector<float>& expected = (full.tensors.empty() ? sketches : full).tensors.at(parameter.name).values;
    ++checked;
    // A bias that reaches only batch norms has no gradient. Both sides then hold rounding noise.
    if (length(expected) < 1e-12) {
      CHECK(length(ours) < 1e-12);
      continue;
    }
    const double error = full.tensors.empty() ? relative_error(sketch(ours), expected) : relative_error(ours, expected);
    CHECK(error <= 1e-5);
    worst = std::max(worst, error);
  }
  CHECK(checked == sketches.tensors.size());
  MESSAGE(checked, " tensors, worst relative error ", worst);
}

}  // namespace pomona::test
