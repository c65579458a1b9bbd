// How far one list of numbers is from another. A NaN anywhere gives NaN, which fails `distance <= tolerance`.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

namespace pomona::test {

template <class T>
double length(const std::vector<T>& values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  return std::sqrt(squares);
}

template <class A, class B>
double distance(const std::vector<A>& a, const std::vector<B>& b) {
  if (a.size() != b.size()) return NAN;
  std::vector<double> differences(a.begin(), a.end());
  for (std::size_t i = 0; i < a.size(); ++i) differences[i] -= b[i];
  return length(differences);
}

template <class A, class B>
double largest_difference(const std::vector<A>& a, const std::vector<B>& b) {
  if (std::isnan(distance(a, b))) return NAN;
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::fmax(largest, std::abs(static_cast<double>(a[i]) - b[i]));
  return largest;
}

/// Relative L2. Against all zeros, only all zeros is near.
template <class A, class B>
double relative_error(const std::vector<A>& actual, const std::vector<B>& expected) {
  const double gap = distance(actual, expected);
  return gap == 0 ? 0 : gap / length(expected);
}

}  // namespace pomona::test
