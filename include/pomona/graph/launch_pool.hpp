// Gathers the small kernels of many ops, such as each layer's filter packing, and merges those of one type into one
// launch. Kernels that touch the same memory keep their order, by falling into different rounds.
#pragma once

#include <any>
#include <map>
#include <memory>
#include <vector>

#include "pomona/graph/step.hpp"
#include "pomona/math/together.hpp"

namespace pomona {

template <class Backend>
class LaunchPool {
 public:
  /// A task is one op's contribution. Its kernels run in order.
  void begin_task() {
    for (const auto& [resource, written] : task_) {
      last_use_[resource] = std::max(last_use_[resource], round_);
      if (written) last_write_[resource] = round_;
    }
    task_ = {};
    round_ = 0;
  }

  void touch(int resource, bool writes) { task_.add(resource, writes); }

  void add_alone(Launch<Backend> launch) {
    next_round().push_back({std::move(launch), [](const std::any& held, Backend* /*device*/) {
                              return std::any_cast<Launch<Backend>>(held);
                            }});
  }

  template <class Kernel>
  void add(const Kernel& kernel) {
    std::vector<Group>& groups = next_round();
    for (Group& group : groups) {
      if (auto* kernels = std::any_cast<std::vector<Kernel>>(&group.held)) return kernels->push_back(kernel);
    }
    groups.push_back({std::vector{kernel}, merge<Kernel>});
  }

  /// With no device, the launches can only be counted.
  std::vector<Launch<Backend>> launches(Backend* device) const {
    std::vector<Launch<Backend>> all;
    for (const auto& [round, groups] : rounds_) {
      for (const Group& group : groups) all.push_back(group.launch(group.held, device));
    }
    return all;
  }

 private:
  struct Group {
    std::any held;
    Launch<Backend> (*launch)(const std::any& held, Backend* device);
  };

  std::vector<Group>& next_round() {
    for (const auto& [resource, written] : task_) {
      round_ = std::max(round_, (written ? last_use_ : last_write_)[resource]);
    }
    return rounds_[++round_];
  }

  template <class Kernel>
  static Launch<Backend> merge(const std::any& held, Backend* device) {
    if (!device) return {};
    using Entry = typename math::KernelTable<Kernel>::Entry;
    std::vector<Entry> entries;
    Index total = 0;
    for (const Kernel& kernel : std::any_cast<const std::vector<Kernel>&>(held)) {
      entries.push_back({total, kernel});
      total += math::Many<Kernel>::size_of(kernel);
    }
    const std::shared_ptr<std::byte> table = device->allocate(sizeof(Entry) * entries.size());
    device->upload(table.get(), entries.data(), sizeof(Entry) * entries.size());
    return [table, total, size = static_cast<int>(entries.size())](Backend& backend) {
      backend.launch(math::Many<Kernel>{total, {reinterpret_cast<const Entry*>(table.get()), size}});
    };
  }

  std::map<int, std::vector<Group>> rounds_;
  std::map<int, int> last_use_, last_write_;
  Accesses task_;
  int round_ = 0;
};

}  // namespace pomona
