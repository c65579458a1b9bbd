// Fusion makes one node of several, so that the tensors between them never reach memory. Throughout, `readers[value]`
// counts the ops that read a tensor, plus one if the host does.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "pomona/graph/node.hpp"

namespace pomona {

/// Each offer replaces the node that writes its output, if nothing reads that node's other outputs. What only that node
/// needed goes too.
template <class Backend>
void take_offers(std::vector<Node<Backend>>& nodes, std::vector<Node<Backend>> offers, std::vector<int>& readers) {
  std::vector<bool> released(readers.size());
  const auto release = [&](const Node<Backend>& node) {
    for (const int input : node.inputs) released[input] = --readers[input] == 0;
  };
  for (std::size_t i = nodes.size(); i-- > 0;) {
    Node<Backend>& node = nodes[i];
    const auto offer = std::find_if(offers.rbegin(), offers.rend(), [&](const Node<Backend>& other) {
      return other.outputs == std::vector{node.outputs[0]} &&
             std::all_of(node.outputs.begin() + 1, node.outputs.end(),
                         [&](int output) { return readers[output] == 0; });
    });
    if (std::ranges::any_of(node.outputs, [&](int output) { return released[output]; }) &&
        std::ranges::all_of(node.outputs, [&](int output) { return readers[output] == 0; })) {
      release(std::exchange(node, {}));
    } else if (offer != offers.rend()) {
      for (const int input : offer->inputs) ++readers[input];
      release(std::exchange(node, std::move(*offer)));
    }
  }
  std::erase_if(nodes, [](const Node<Backend>& node) { return !node.forward; });
}

/// Conv, norm, add and ReLU become one node.
template <class Backend>
void fuse_epilogues(std::vector<Node<Backend>>& nodes, const std::vector<int>& readers) {
  std::map<int, Node<Backend>*> producers;
  for (Node<Backend>& node : nodes) {
    for (const int input : std::vector(node.inputs)) {
      if (!node.as_epilogue || readers[input] != 1 || !producers.contains(input)) continue;
      Node<Backend>& producer = *producers[input];
      const auto part = node.as_epilogue(node, input);
      if (!part || !producer.absorb || !producer.absorb(producer, *part)) continue;
      // The producer takes the later place in the order, by when a residual is sure to exist.
      if (part->residual) producer.inputs.push_back(part->residual->id);
      if (part->coarse) producer.inputs.push_back(part->coarse->id);
      producer.name += " + " + node.name.substr(node.name.rfind('.') + 1);
      producer.outputs = node.outputs;
      node = std::exchange(producer, {});
      break;
    }
    for (const int output : node.outputs) producers[output] = &node;
  }
  std::erase_if(nodes, [](const Node<Backend>& node) { return !node.forward; });
}

/// A ResNet's projection joins the convolution that it is added to.
template <class Backend>
void fuse_shortcuts(std::vector<Node<Backend>>& nodes, const std::vector<int>& readers) {
  std::map<int, Node<Backend>*> producers;
  for (Node<Backend>& node : nodes) {
    const int last_input = node.take_shortcut ? node.inputs.back() : -1;
    if (producers.contains(last_input) && readers[last_input] == 1 &&
        node.take_shortcut(node, *producers[last_input])) {
      node.name += " + shortcut";
      *producers[last_input] = {};
    }
    for (const int output : node.outputs) producers[output] = &node;
  }
  std::erase_if(nodes, [](const Node<Backend>& node) { return !node.forward; });
}

}  // namespace pomona
