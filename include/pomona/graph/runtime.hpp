// The device memory that outlives a run: a model's parameters and gradients, what is derived from them, optimiser
// state, and the one arena that all of the model's plans share.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pomona/core/shape.hpp"
#include "pomona/graph/parameters.hpp"

namespace pomona {

template <class Backend>
concept FusingBackend = Backend::fuses_layers;

enum class Mode { inference, training };

/// Parameters lie in one flat buffer with those that learn in front, so that one launch can update them all.
struct ParameterLayout {
  /// Each parameter starts on a row of this many elements.
  static constexpr int row_length = 64;

  std::map<ParameterId, Index> offsets;
  /// Where each group ends: those that learn and decay, those that only learn, live statistics, and the rest.
  Index decaying = 0;
  Index learning = 0;
  Index changing = 0;
  Index total = 0;
  /// Of those that learn, the ones that are not pretrained lie between these.
  Index fresh_begin = 0;
  Index fresh_end = 0;

  static Shape as_rows(Index count) { return Shape::matrix(static_cast<int>(count / row_length), row_length); }

  ParameterLayout(const Parameters& parameters, Mode mode) {
    const auto append = [&](const auto& belongs) {
      for (const ParameterId id : parameters.ids()) {
        if (offsets.contains(id) || !belongs(parameters[id])) continue;
        offsets[id] = total;
        total += round_up(parameters[id].size(), Index{row_length});
      }
      return total;
    };
    if (mode == Mode::training) {
      fresh_begin = append([](const Parameter& one) { return one.learns() && one.decays && one.pretrained; });
      decaying = append([](const Parameter& one) { return one.learns() && one.decays; });
      fresh_end = append([](const Parameter& one) { return one.learns() && !one.pretrained; });
      learning = append([](const Parameter& one) { return one.learns(); });
      changing = append([](const Parameter& parameter) { return !parameter.frozen; });
    }
    append([](const Parameter& /*parameter*/) { return true; });
  }
};

template <class RealType, class ElementType>
struct BasicCpu;

template <class Backend>
class Runtime {
 public:
  using Real = typename Backend::Real;
#ifdef __CUDACC__
  static_assert(!std::is_same_v<Backend, BasicCpu<Real, typename Backend::Element>>,
                "nvcc cannot compile pomona::Cpu: use pomona::Cuda here, or move this code to a .cpp file");
#endif

  Runtime(const Parameters& parameters, Backend backend, Mode mode)
      : backend_(std::move(backend)),
        mode_(mode),
        layout_(parameters, mode),
        weights_(zeroed(sizeof(Real) * layout_.total)),
        gradients_(zeroed(sizeof(Real) * layout_.learning)) {
    for (const ParameterId id : parameters.ids()) {
      const Parameter& parameter = parameters[id];
      parameter.require_values();
      upload(weights() + offset(id), std::vector<Real>(parameter.values.begin(), parameter.values.end()));
    }
  }

  /// Copies the device's parameters back to the model. Those that change come from the state with this key, if there
  /// is one.
  void store(Parameters& parameters, const std::string& key = "") {
    const Real* changing = has_state(key) ? reinterpret_cast<const Real*>(states_[key].get()) : weights();
    for (const ParameterId id : parameters.ids()) {
      const Real* source = offset(id) < layout_.changing ? changing : weights();
      const std::vector<Real> values = download(source + offset(id), parameters[id].size());
      parameters[id].values.assign(values.begin(), values.end());
    }
  }

  Backend& backend() { return backend_; }
  Mode mode() const { return mode_; }
  const ParameterLayout& layout() const { return layout_; }
  Index offset(ParameterId id) const { return layout_.offsets.at(id); }
  Real* weights() { return reinterpret_cast<Real*>(weights_.get()); }
  Real* gradients() { return reinterpret_cast<Real*>(gradients_.get()); }

  template <class T>
  void upload(T* device, const std::vector<T>& host) {
    backend_.upload(device, host.data(), sizeof(T) * host.size());
  }

  /// The result takes the place, and the memory, of `host`.
  template <class T>
  std::vector<T> download(const T* device, Index count, std::vector<T> host = {}) {
    host.resize(static_cast<std::size_t>(count));
    if (count > 0) backend_.download(host.data(), device, sizeof(T) * host.size());
    return host;
  }

  bool has_state(const std::string& key) const { return states_.contains(key); }

  /// Memory that starts as zeros, and is the same for every plan that asks with this key.
  std::byte* state(const std::string& key, std::size_t bytes) {
    if (!has_state(key)) states_[key] = zeroed(bytes);
    return states_[key].get();
  }

  /// The arena moves when it grows, so a plan compares this with the address that it was bound to.
  std::byte* arena(std::size_t least_bytes) {
    if (least_bytes > arena_bytes_) {
      backend_.synchronize();
      arena_.reset();
      arena_bytes_ = 0;
      arena_ = backend_.allocate(least_bytes);
      arena_bytes_ = least_bytes;
    }
    return arena_.get();
  }

 private:
  std::shared_ptr<std::byte> zeroed(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    auto memory = backend_.allocate(bytes);
    backend_.zero(memory.get(), bytes);
    return memory;
  }

  Backend backend_;
  Mode mode_;
  ParameterLayout layout_;
  std::shared_ptr<std::byte> weights_;
  std::shared_ptr<std::byte> gradients_;
  std::map<std::string, std::shared_ptr<std::byte>> states_;
  std::shared_ptr<std::byte> arena_;
  std::size_t arena_bytes_ = 0;
};

}  // namespace pomona
