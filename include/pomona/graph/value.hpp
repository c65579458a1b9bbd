// Handles to the tensors of a graph. They hold no data: memory exists only once the graph is planned.
#pragma once

#include <string>

#include "pomona/core/shape.hpp"

namespace pomona {

template <class T>
struct Value {
  int id = -1;
  Shape shape;
  bool needs_gradient = false;
};

/// Memory that an op carries from one step to a later one, such as from forward to backward.
template <class T>
struct Buffer {
  int block = -1;
  std::size_t byte_offset = 0;

  Buffer operator+(Index elements) const { return {block, byte_offset + sizeof(T) * elements}; }
};

/// A Value that knows its graph, which is what layers pass around.
template <class G, class T = typename G::Element>
struct Tensor : Value<T> {
  G* graph = nullptr;

  std::string name() const { return graph->name_of(this->id); }

  Tensor named(const std::string& name) const {
    graph->rename(this->id, name);
    return *this;
  }
};

/// A tensor in full precision whatever the back end's Element: head outputs, losses and their normalisers.
template <class G>
using RealTensor = Tensor<G, typename G::Real>;

}  // namespace pomona
