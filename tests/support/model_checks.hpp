// Whole models against an oracle's stored answers.
#pragma once

#include <doctest/doctest.h>

#include "pomona/cpu/backend.hpp"
#include "pomona/store/published_weights.hpp"
#include "support/distance.hpp"
#include "support/oracle.hpp"

namespace pomona::test {

/// Gives the oracle's tensors our names.
using Rename = std::function<TensorFile(TensorFile)>;

inline Rename timm_names(const MobileNetV3::Config& config) {
  return [=](TensorFile file) {
    published::rename_prefix(file, "backbone.", "");
    published::rename_torchvision_mobilenet(file, config);
    for (const std::string part : {"conv_stem", "bn1", "blocks"})
      published::rename_prefix(file, part, "backbone." + part);
    return file;
  };
}

/// A network with the oracle's weights.
template <class Net>
struct Subject {
  Oracle oracle;
  Net net;
  Rename renamed;

  Subject(const std::string& name, Net blank, Rename rename)
      : oracle(name), net(std::move(blank)), renamed(std::move(rename)) {
    load_weights(net.parameters, renamed(oracle.weights()));
  }

  TensorFile answers_under(const std::string& prefix) const {
    TensorFile file = oracle.answers;
    std::erase_if(file.tensors, [&](const auto& entry) { return !entry.first.starts_with(prefix); });
    published::rename_prefix(file, prefix, "");
    return renamed(file);
  }
};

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
template <class Net, class Batch>
void check_gradients(const Subject<Net>& subject, const Batch& batch) {
  const auto& net = subject.net;
  const TensorFile sketches = subject.answers_under("sketch/");
  const TensorFile full = subject.answers_under("full/");
  Pass<BasicCpu<double>, Batch> pass(net, batch, PlanStyle::fast);
  std::size_t checked = 0;
  double worst = 0;
  for (const ParameterId id : net.parameters.ids()) {
    const Parameter& parameter = net.parameters[id];
    if (parameter.frozen) continue;
    INFO(parameter.name);
    const double* all = parameter.learns() ? pass.runtime.gradients() : pass.runtime.weights();
    const double* own = all + pass.runtime.offset(id);
    const auto ours = weights::channels_first(std::vector<float>(own, own + parameter.size()), parameter);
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
