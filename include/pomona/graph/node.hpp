// One recorded op, with its type erased. Nodes point at their own code, so there is no registry of ops.
#pragma once

#include <functional>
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
  std::function<void(Schedule<Backend>&)> forward;
  std::function<void(Schedule<Backend>&)> backward;

  /// This op as a part of the epilogue of whatever produced `input`, if it can be one.
  std::function<std::optional<Ending>(int input)> as_epilogue;
  /// Adds a part to this op's epilogue, if it can, and says whether it did.
  std::function<bool(const Ending&)> absorb;
};

}  // namespace pomona
