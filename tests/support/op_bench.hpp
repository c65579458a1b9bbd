// Records a small training graph on seeded inputs and parameters, runs it, and collects every output and gradient.
#pragma once

#include "pomona/core/bf16.hpp"
#include "support/op_evaluation.hpp"

namespace pomona::test {

/// Copies its input, and copies its gradient to a tensor that a fast plan keeps.
template <class T>
struct GradientTap {
  Value<T> x, y, gradient;

  void forward(auto& s) const { s.launch(math::AddTo<T>{x.shape, s.read(x), {s.write(y)}}); }
  void backward(auto& s) const { s.launch(math::AddTo<T>{x.shape, s.gradient(y), {s.write(gradient)}}); }
};

template <class G>
class OpBench {
 public:
  Parameters parameters;
  G graph{parameters};

  explicit OpBench(Trial trial) : trial_(std::move(trial)) {}

  Scope scope() { return {parameters, fresh_name("layer")}; }

  template <class T>
  void give(const Value<T>& input, std::vector<T> values) {
    writes_.push_back([=](Plan<G>& plan) { plan.write(input, values); });
  }

  template <class T = typename G::Element>
  Tensor<G, T> input(const Shape& shape, double spread = 1) {
    const std::string name = fresh_name("input");
    const auto x = graph.template input<T>(name, shape);
    const auto y = graph.template tensor<T>(name + ".tap", shape, true);
    const auto gradient = graph.keep(graph.template tensor<T>(name + ".gradient", shape));
    graph.record({x.id}, {y.id}, GradientTap<T>{x, y, gradient});
    give<T>(x, draw<T>(name, shape.elements(), -spread, spread));
    reads_.push_back([=](Plan<G>& plan, Evaluation& result) { result.gradients[name] = doubles(plan.read(gradient)); });
    return y;
  }

  template <class T>
  void output(Tensor<G, T> y) {
    const std::string name = fresh_name("output");
    const auto dy = graph.template input<T>(name + ".gradient", y.shape);
    const std::vector<T> weights = draw<T>(name, y.shape.elements(), -1, 1);
    give<T>(dy, weights);
    graph.differentiate(graph.keep(y), dy);
    reads_.push_back([=](Plan<G>& plan, Evaluation& result) {
      const std::vector<double>& values = result.outputs[name] = doubles(plan.read(y));
      result.objective = std::inner_product(values.begin(), values.end(), weights.begin(), result.objective);
    });
  }

  /// An output with no gradient.
  template <class T>
  void report(Tensor<G, T> y) {
    const std::string name = fresh_name("output");
    reads_.push_back([=](Plan<G>& plan, Evaluation& result) { result.outputs[name] = doubles(plan.read(y)); });
  }

  /// As sums over each image's boxes, since equal scores may come in either order.
  void report_boxes(Tensor<G, Detection> boxes, Tensor<G, int> counts) {
    const std::string name = fresh_name("output");
    reads_.push_back([=](Plan<G>& plan, Evaluation& result) {
      Index first = 0;
      for (const int count : plan.read(counts)) {
        std::vector<double> sums(3);
        for (const auto& [box, score, label, anchor] : plan.read(boxes, first, count)) {
          sums = {sums[0] + box.x1 + 2 * box.y1 + 3 * box.x2 + 4 * box.y2, sums[1] + 1000 * score,
                  sums[2] + label + anchor};
        }
        result.outputs[name].insert(result.outputs[name].end(), sums.begin(), sums.end());
        first += boxes.shape.channels;
      }
    });
  }

  Evaluation run() {
    for (Parameter& parameter : parameters) parameter.values.resize(parameter.size());
    Runtime runtime(parameters, typename G::Backend{}, Mode::training);
    for (const ParameterId id : parameters.ids()) {
      const Parameter& parameter = parameters[id];
      const double low = parameter.name.ends_with("running_var") ? 0.5 : -1;
      runtime.upload(runtime.weights() + runtime.offset(id),
                     draw<typename G::Real>(parameter.name, parameter.size(), low, 1));
    }
    Plan plan(graph, runtime, trial_.style);
    for (const auto& write : writes_) write(plan);
    // Twice, so that anything left over from one run shows in the next.
    plan.run();
    plan.run();

    Evaluation result;
    for (const auto& read : reads_) read(plan, result);
    for (const ParameterId id : parameters.ids()) {
      const Parameter& parameter = parameters[id];
      const auto* all = parameter.learns() ? runtime.gradients() : runtime.weights();
      (parameter.learns() ? result.gradients : result.outputs)[parameter.name] =
          doubles(runtime.download(all + runtime.offset(id), parameter.size()));
    }
    return result;
  }

 private:
  template <class T>
  static std::vector<double> doubles(const std::vector<T>& values) {
    return {values.begin(), values.end()};
  }

  std::string fresh_name(const char* kind) { return text(kind, ++names_[kind]); }

  template <class T>
  std::vector<T> draw(const std::string& name, Index count, double low, double high) const {
    Random random = Random(0).fork(name);
    std::vector<T> values;
    for (const double along : direction(name, count)) {
      const double drawn = random.uniform(low, high);
      const double value = trial_.coarse ? Bf16(static_cast<float>(drawn)) : drawn;
      values.push_back(
          static_cast<T>(static_cast<typename G::Real>(value + (name == trial_.moved ? trial_.step * along : 0))));
    }
    return values;
  }

  Trial trial_;
  std::map<std::string, int> names_;
  std::vector<std::function<void(Plan<G>&)>> writes_;
  std::vector<std::function<void(Plan<G>&, Evaluation&)>> reads_;
};

}  // namespace pomona::test
