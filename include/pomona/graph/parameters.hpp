// A model's named weights and statistics, on the host. Layers declare them through a Scope and keep only their ids, so
// a model is an ordinary copyable value.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/core/error.hpp"
#include "pomona/core/portable.hpp"
#include "pomona/core/random.hpp"

namespace pomona {

using Initializer = std::function<double(Random&)>;

namespace init {

inline Initializer constant(double value) {
  return [=](Random& /*random*/) { return value; };
}
inline Initializer normal(double deviation) {
  return [=](Random& random) { return deviation * random.normal(); };
}
inline Initializer uniform(double bound) {
  return [=](Random& random) { return random.uniform(-bound, bound); };
}
inline Initializer xavier(int fan_in, int fan_out) { return uniform(std::sqrt(6.0 / (fan_in + fan_out))); }

}  // namespace init

enum class Role {
  weight,     ///< Learnt from gradients.
  statistic,  ///< A running average that its op keeps up to date.
};

struct Parameter {
  std::string name;
  /// As PyTorch lists them, so a filter is (outputs, inputs, rows, columns).
  std::vector<Index> dimensions;
  Initializer initializer;
  Role role = Role::weight;
  bool frozen = false;
  bool decays = true;
  /// Empty until loaded or initialised. A filter is held as (outputs, rows, columns, inputs).
  std::vector<float> values;
  /// For a fully connected layer on a flattened map, whose weights are held like a filter's.
  int flattened_pixels = 1;
  /// From load_pretrained(). An optimiser may change these more gently.
  bool pretrained = false;

  /// The pixels that the filter covers.
  Index taps() const { return dimensions.size() == 4 ? dimensions[2] * dimensions[3] : flattened_pixels; }
  Index size() const { return std::accumulate(dimensions.begin(), dimensions.end(), Index{1}, std::multiplies()); }
  bool learns() const { return role == Role::weight && !frozen; }

  void require_values() const {
    require(std::ssize(values) == size(), name,
            " has no values: train or load the model, or call parameters.initialize(seed)");
  }

  /// Whether `scope` is this parameter's name or one of the dotted scopes around it.
  bool within(std::string_view scope) const {
    return name.starts_with(scope) && (name.size() == scope.size() || name[scope.size()] == '.');
  }
};

enum class ParameterId : std::size_t {};

class Parameters {
 public:
  ParameterId add(Parameter parameter) {
    all_.push_back(std::move(parameter));
    return ParameterId{all_.size() - 1};
  }

  const Parameter& operator[](ParameterId id) const { return all_.at(static_cast<std::size_t>(id)); }
  Parameter& operator[](ParameterId id) { return all_.at(static_cast<std::size_t>(id)); }

  ParameterId find(std::string_view name) const {
    for (const ParameterId id : ids()) {
      if ((*this)[id].name == name) return id;
    }
    fail("the model has no parameter named ", name);
  }

  std::vector<ParameterId> ids() const {
    std::vector<ParameterId> ids(all_.size());
    for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = ParameterId{i};
    return ids;
  }

  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }

  /// The number of weights, frozen ones included, as papers quote it.
  Index weight_count() const {
    Index count = 0;
    for (const Parameter& parameter : all_) count += parameter.role == Role::weight ? parameter.size() : 0;
    return count;
  }

  /// Draws every parameter that has no values yet, so loaded weights stay.
  void initialize(std::uint64_t seed) {
    for (Parameter& parameter : all_) {
      if (!parameter.values.empty()) continue;
      Random random = Random(seed).fork(parameter.name);
      parameter.values.resize(static_cast<std::size_t>(parameter.size()));
      for (float& value : parameter.values) value = static_cast<float>(parameter.initializer(random));
    }
  }

  void freeze(std::string_view scope) {
    for (Parameter& parameter : all_) parameter.frozen |= parameter.within(scope);
  }

  void exempt_from_decay(std::string_view scope) {
    for (Parameter& parameter : all_) parameter.decays &= !parameter.within(scope);
  }

  /// Makes every batch norm use its stored statistics in training too.
  void freeze_statistics() {
    for (Parameter& parameter : all_) parameter.frozen |= parameter.role == Role::statistic;
  }

 private:
  std::vector<Parameter> all_;
};

/// A place in a model's tree of names: `scope / "layer1" / 0` declares its parameters under "….layer1.0".
class Scope {
 public:
  Scope(Parameters& parameters, std::string name) : parameters_(&parameters), name_(std::move(name)) {}

  template <class Part>
  Scope operator/(const Part& part) const {
    return {*parameters_, text(name_, '.', part)};
  }

  const std::string& name() const { return name_; }
  Parameter& operator[](ParameterId id) const { return (*parameters_)[id]; }

  ParameterId parameter(std::string_view leaf, std::vector<Index> dimensions, Initializer initializer,
                        Role role = Role::weight) const {
    return parameters_->add({text(name_, '.', leaf), std::move(dimensions), std::move(initializer), role});
  }

 private:
  Parameters* parameters_;
  std::string name_;
};

}  // namespace pomona
