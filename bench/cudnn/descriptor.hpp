// A descriptor of cuDNN's graph API, which is the one that PyTorch calls.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "cudnn/handle.hpp"

namespace bench {

class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t made = nullptr;
    check(cudnnBackendCreateDescriptor(type, &made), "make a descriptor");
    own_.reset(made, cudnnBackendDestroyDescriptor);
  }

  cudnnBackendDescriptor_t get() const { return own_.get(); }

  template <class T>
  Descriptor& set(Name name, cudnnBackendAttributeType_t type, std::initializer_list<T> values) {
    check(cudnnBackendSetAttribute(get(), name, type, std::ssize(values), values.begin()), "set an attribute");
    return *this;
  }

  Descriptor& set(Name name, std::initializer_list<std::int64_t> values) { return set(name, CUDNN_TYPE_INT64, values); }

  Descriptor& link(Name name, const Descriptor& part) {
    parts_.push_back(part);
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, {part.get()});
  }

  Descriptor finalized() const {
    check(cudnnBackendFinalize(get()), "finalise a descriptor");
    return *this;
  }

  std::int64_t number(Name name) const {
    std::int64_t value = 0;
    std::int64_t count = 0;
    check(cudnnBackendGetAttribute(get(), name, CUDNN_TYPE_INT64, 1, &count, &value), "read an attribute");
    return value;
  }

  /// cuDNN fills in descriptors that its caller has made, and may fill fewer than it first counts.
  std::vector<Descriptor> list(Name name, cudnnBackendDescriptorType_t type) const {
    std::int64_t count = 0;
    check(cudnnBackendGetAttribute(get(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count, nullptr), "count a list");
    std::vector<Descriptor> items;
    if (count == 0) return items;
    std::vector<cudnnBackendDescriptor_t> handles(count);
    for (auto& handle : handles) handle = items.emplace_back(type).get();
    check(cudnnBackendGetAttribute(get(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, count, &count, handles.data()),
          "read a list");
    items.erase(items.begin() + std::min(count, std::ssize(items)), items.end());
    for (Descriptor& item : items) item.parts_.push_back(*this);
    return items;
  }

 private:
  /// Those that this one may point to, which must outlive it.
  std::vector<Descriptor> parts_;
  std::shared_ptr<void> own_;
};

}  // namespace bench
