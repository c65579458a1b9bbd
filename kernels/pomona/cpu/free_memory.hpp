// How much more memory this process can take without swapping, being refused or being killed, as Linux tells it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <thread>

namespace pomona::cpu {
namespace memory_files {

using Bytes = std::int64_t;
inline constexpr Bytes unlimited = std::numeric_limits<Bytes>::max();

/// The number that follows `label` at the start of a line. Absent for "max" and "unlimited" too.
inline std::optional<Bytes> number_in(const std::filesystem::path& file, const std::string& label = "") {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    Bytes number = 0;
    if (line.starts_with(label) && std::istringstream(line.substr(label.size())) >> number) return number;
  }
  return {};
}

struct CgroupNames {
  const char *controller, *mount, *limit, *usage, *totals;
};

/// The least room in this process's group and those around it. Cached files would give way, so they count as room.
inline Bytes cgroup_room(const std::filesystem::path& root, const CgroupNames& names) {
  Bytes room = unlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  const std::string controller = names.controller, totals = names.totals;
  for (std::string line; std::getline(groups, line);) {
    const std::size_t found = line.find(controller);
    if (found == std::string::npos) continue;
    std::filesystem::path folder = root / "sys/fs";
    for (const auto& part : std::filesystem::path(names.mount + line.substr(found + controller.size()))) {
      folder /= part;
      const std::optional<Bytes> limit = number_in(folder / names.limit);
      if (!limit) continue;
      Bytes used = number_in(folder / names.usage).value_or(0);
      for (const char* cache : {"active_file ", "inactive_file "})
        used -= number_in(folder / "memory.stat", totals + cache).value_or(0);
      room = std::min(room, *limit - std::max(used, Bytes{0}));
    }
  }
  return room;
}

}  // namespace memory_files

/// `sharers` processes are about to take as much each. Tests give a `root` of their own.
inline std::size_t free_memory(int sharers = 1, const std::filesystem::path& root = "/") {
  using namespace memory_files;
  const std::optional<Bytes> available = number_in(root / "proc/meminfo", "MemAvailable:");
  Bytes room = std::min({available ? *available * 1024 : unlimited,
                         cgroup_room(root, {"::", "cgroup", "memory.max", "memory.current", ""}),
                         cgroup_room(root, {":memory:", "cgroup/memory", "memory.limit_in_bytes",
                                            "memory.usage_in_bytes", "total_"})}) /
               sharers;
  // A core's threads, for kernels and for photos, will reserve addresses for stacks and heaps that they hardly use.
  const Bytes cores = std::max(std::thread::hardware_concurrency(), 1U);
  const auto heed = [&](const char* limit_label, const char* usage_label, Bytes mib_a_core) {
    const std::optional<Bytes> limit = number_in(root / "proc/self/limits", limit_label);
    const Bytes used = 1024 * number_in(root / "proc/self/status", usage_label).value_or(0);
    if (limit) room = std::min(room, *limit - used - (cores * mib_a_core << 20));
  };
  heed("Max address space", "VmSize:", 3 * Bytes{8 + 64});
  heed("Max data size", "VmData:", 3 * Bytes{8});
  return static_cast<std::size_t>(std::max(room, Bytes{0}));
}

}  // namespace pomona::cpu
