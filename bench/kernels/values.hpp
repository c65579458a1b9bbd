// The tensors that every contender is given, and the comparison of what they give back. Both are parallel, since a
// tensor can have hundreds of millions of elements.
#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "pomona/core/bf16.hpp"
#include "pomona/core/random.hpp"

namespace bench {

/// "y", "dx", or a parameter's name for its gradient.
using Results = std::map<std::string, std::vector<float>>;

/// In [-1, 1] and exact in bf16. The name alone decides them.
template <class T>
std::vector<T> drawn(const std::string& name, pomona::Index count) {
  const pomona::Random random = pomona::Random(0).fork(name);
  std::vector<T> values(count);
#pragma omp parallel for
  for (pomona::Index i = 0; i < count; ++i) {
    values[i] = static_cast<T>(pomona::Bf16(static_cast<float>(random.fork(i).uniform(-1, 1))));
  }
  return values;
}

template <class T>
std::vector<float> widened(std::vector<T> values) {
  if constexpr (std::is_same_v<T, float>) {
    return values;
  } else {
    std::vector<float> wide(values.size());
#pragma omp parallel for
    for (std::size_t i = 0; i < values.size(); ++i) wide[i] = static_cast<float>(values[i]);
    return wide;
  }
}

/// Relative L2. It is NaN if the sizes differ, if a value is NaN, or if both are all zeros.
inline double relative_error(const std::vector<float>& actual, const std::vector<float>& expected) {
  if (actual.size() != expected.size()) return NAN;
  double gap = 0;
  double length = 0;
#pragma omp parallel for reduction(+ : gap, length)
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double difference = static_cast<double>(actual[i]) - expected[i];
    gap += difference * difference;
    length += static_cast<double>(expected[i]) * expected[i];
  }
  return std::sqrt(gap / length);
}

}  // namespace bench
