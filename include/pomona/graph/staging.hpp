// A plan's next inputs, uploaded while it is still running on the last ones.
#pragma once

#include "pomona/graph/plan.hpp"

namespace pomona {

template <class G>
class Staging {
 public:
  /// As Plan::write().
  template <class T>
  void write(const Value<T>& input, std::span<const std::type_identity_t<T>> values) {
    require(std::ssize(values) == input.shape.elements(), values.size(), " values were given for the shape ",
            input.shape);
    Slot& slot = slots_[input.id];
    if (slot.bytes < values.size_bytes()) slot = {uploader_.allocate(values.size_bytes()), values.size_bytes()};
    uploader_.upload(slot.memory.get(), values.data(), values.size_bytes());
    slot.deliver = [input](Plan<G>& plan, const std::byte* staged) { plan.copy_in(input, staged); };
  }

  void deliver(Plan<G>& plan) {
    for (auto& [id, slot] : slots_) {
      if (slot.deliver) std::exchange(slot.deliver, {})(plan, slot.memory.get());
    }
  }

 private:
  struct Slot {
    std::shared_ptr<std::byte> memory;
    std::size_t bytes = 0;
    std::function<void(Plan<G>&, const std::byte*)> deliver;
  };

  /// A handle of its own has a stream of its own.
  typename G::Backend uploader_;
  std::map<int, Slot> slots_;
};

}  // namespace pomona
