// One recorded op, with its type erased. Nodes point at their own code, so there is no registry of ops.
#pragma once

#include <any>
#include <optional>
#include <string>
#include <vector>

#include "pomona/graph/epilogue.hpp"
#include "pomona/graph/schedule.hpp"

namespace pomona {

template <class Backend>
struct Node {
  using Ending = Epilogue<typename Backend::Element>;

  std::string name;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::any op;

  // All but `forward` are null for an op that lacks them.
  void (*forward)(Node&, Schedule<Backend>&) = nullptr;
  void (*backward)(Node&, Schedule<Backend>&) = nullptr;
  /// This op as a part of the epilogue of whatever produced `input`, if it can be one.
  std::optional<Ending> (*as_epilogue)(Node&, int input) = nullptr;
  /// Adds a part to this op's epilogue, if it can, and says whether it did.
  bool (*absorb)(Node&, const Ending&) = nullptr;
  /// Takes over all the work of the node that writes its residual, if it can, and says whether it did.
  bool (*take_shortcut)(Node&, const Node& producer) = nullptr;

  template <Mode mode, class Op>
  void hold(Op held) {
    op = std::move(held);
    forward = [](Node& node, Schedule<Backend>& schedule) { node.as<Op>().forward(schedule); };
    if constexpr (mode == Mode::training) {
      if constexpr (requires(Schedule<Backend>& schedule) { held.backward(schedule); }) {
        backward = [](Node& node, Schedule<Backend>& schedule) { node.as<Op>().backward(schedule); };
      }
    }
    if constexpr (requires {
                    { held.as_epilogue(0) } -> std::same_as<std::optional<Ending>>;
                  }) {
      as_epilogue = [](Node& node, int input) { return node.as<Op>().as_epilogue(input); };
    }
    if constexpr (requires(Ending part) { held.accepts(part); }) {
      absorb = [](Node& node, const Ending& part) {
        Op& producer = node.as<Op>();
        const bool fits = producer.epilogue.can_append(part) && producer.accepts(part);
        if (fits) producer.epilogue.append(part);
        return fits;
      };
    }
    if constexpr (requires { held.take_shortcut(held); }) {
      take_shortcut = [](Node& node, const Node& producer) {
        const Op* other = std::any_cast<Op>(&producer.op);
        return other && node.as<Op>().take_shortcut(*other);
      };
    }
  }

  template <class Op>
  Op& as() {
    return std::any_cast<Op&>(op);
  }
};

}  // namespace pomona
