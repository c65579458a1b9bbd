// Each step of a fast plan, with its shape, its cost and the ops that were fused into it.
#pragma once

#include "pomona/graph/plan.hpp"
#include "pomona/report/page.hpp"

namespace pomona::explaining {

struct Layers {
  struct Layer {
    /// The names of the recorded ops that it does, in their order.
    std::vector<std::string> ops;
    Shape output;
    Index multiply_adds = 0;
    std::size_t bytes_touched = 0;
  };

  std::vector<Layer> fused;
  Index recorded_ops = 0;
  Index weights = 0;

  /// It runs nothing.
  template <class G>
  static Layers of(G graph) {
    const auto recorded = graph.nodes();
    Layers layers{{}, std::ssize(recorded), graph.parameters().weight_count()};
    graph.fuse();
    std::set<int> in_memory;
    for (const auto& node : graph.nodes()) in_memory.insert(node.outputs.begin(), node.outputs.end());
    const auto ops_behind = [&](int output) {
      std::set wanted{output};
      std::vector<std::string> names;
      for (auto node = recorded.rbegin(); node != recorded.rend(); ++node) {
        if (!wanted.contains(node->outputs[0])) continue;
        names.insert(names.begin(), node->name);
        for (const int input : node->inputs) {
          if (!in_memory.contains(input)) wanted.insert(input);
        }
      }
      return names;
    };
    const auto schedule = graph.lower();
    auto next = graph.nodes().begin();
    for (const auto& step : schedule.steps()) {
      // An op may add further steps after its first.
      if (next != graph.nodes().end() && next->name == step.name) {
        const int output = next++->outputs[0];
        layers.fused.push_back({ops_behind(output), graph.shape_of(output)});
      }
      layers.fused.back().multiply_adds += step.multiply_adds;
      layers.fused.back().bytes_touched += step.bytes_touched;
    }
    return layers;
  }

  Index multiply_adds() const {
    Index total = 0;
    for (const Layer& layer : fused) total += layer.multiply_adds;
    return total;
  }
};

/// Lets the host read a tensor after a fast plan has run. An inspectable plan would keep them all, which for a ResNet
/// and a full photo takes gigabytes.
template <class G, class T>
Value<T> kept(G& graph, const Value<T>& value) {
  return graph.keep(Tensor<G, T>{value, &graph});
}

/// The first op's name, and the end of each other's, such as "relu" or "downsample.0".
inline Html with_chips(const std::vector<std::string>& ops) {
  Html names = ops.at(0);
  for (const std::string& name : std::span(ops).subspan(1)) {
    const std::size_t dot = name.rfind('.', name.find_last_not_of(".0123456789"));
    names += " " + html::tag("span class=chip", name.substr(dot + 1));
  }
  return names;
}

inline Html layers_section(const Layers& layers) {
  using namespace html;
  const auto millions = [](auto count) { return fixed(static_cast<double>(count) / 1e6, 1); };
  const auto most =
      static_cast<double>(std::ranges::max(layers.fused, {}, &Layers::Layer::multiply_adds).multiply_adds);
  std::vector<Row> rows;
  for (const auto& [ops, output, multiply_adds, bytes] : layers.fused) {
    rows.push_back({with_chips(ops), text(output),
                    millions(multiply_adds) + bar(share(static_cast<double>(multiply_adds), most)), millions(bytes)});
  }
  return section("What each layer costs",
                 "The steps that the CPU runs for this input, in order. Green ops are fused into their step, so that "
                 "whole tensors need not pass through memory between them. Shapes are batch x height x width x "
                 "channels, and a pyramid lists all its levels, since one launch serves them all.",
                 facts({{grouped(layers.recorded_ops), "ops recorded"},
                        {grouped(std::ssize(layers.fused)), "steps after fusion"},
                        {fixed(static_cast<double>(layers.multiply_adds()) / 1e9, 2), "billion multiply-adds"},
                        {millions(layers.weights), "million weights"}}) +
                     table({"Layer", "Output", "Million multiply-adds", "MB read and written"}, rows));
}

}  // namespace pomona::explaining
