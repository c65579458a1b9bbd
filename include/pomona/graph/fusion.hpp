// Epilogue fusion: conv, norm, add and ReLU become one node, and the tensors between them never reach memory.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "pomona/graph/node.hpp"

namespace pomona {

/// `readers[value]` counts the ops that read a tensor, plus one if the host does.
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
      producer.name += " + " + node.name.substr(node.name.rfind('.') + 1);
      producer.outputs = node.outputs;
      node = std::exchange(producer, {});
      break;
    }
    for (const int output : node.outputs) producers[output] = &node;
  }
  std::erase_if(nodes, [](const Node<Backend>& node) { return !node.forward; });
}

}  // namespace pomona
