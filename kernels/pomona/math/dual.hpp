// Forward-mode differentiation. A loss is written once, as a formula; evaluated on Duals, it yields its own gradient.
#pragma once

#include "pomona/math/scalar.hpp"

namespace pomona::math {

/// A number with its derivatives with respect to N variables.
template <class Real, int N>
struct Dual {
  Real value;
  Real slopes[N] = {};

  POMONA_HD Dual(double constant = 0) : value(static_cast<Real>(constant)) {}

  POMONA_HD static Dual variable(Real value, int index) {
    Dual dual = of(value, 0, {});
    dual.slopes[index] = 1;
    return dual;
  }

  /// The chain rule, for a function of `a` and `b` with these partial derivatives.
  POMONA_HD static Dual of(Real result, Real by_a, const Dual& a, Real by_b = 0, const Dual& b = {}) {
    Dual dual;
    dual.value = result;
    POMONA_UNROLL
    for (int i = 0; i < N; ++i) dual.slopes[i] = by_a * a.slopes[i] + by_b * b.slopes[i];
    return dual;
  }

  POMONA_HD friend Dual operator-(const Dual& a) { return of(-a.value, -1, a); }
  POMONA_HD friend Dual operator+(const Dual& a, const Dual& b) { return of(a.value + b.value, 1, a, 1, b); }
  POMONA_HD friend Dual operator-(const Dual& a, const Dual& b) { return of(a.value - b.value, 1, a, -1, b); }
  POMONA_HD friend Dual operator*(const Dual& a, const Dual& b) {
    return of(a.value * b.value, b.value, a, a.value, b);
  }
  POMONA_HD friend Dual operator/(const Dual& a, const Dual& b) {
    const Real ratio = a.value / b.value;
    return of(ratio, 1 / b.value, a, -ratio / b.value, b);
  }
  POMONA_HD friend Dual exp(const Dual& a) { return of(std::exp(a.value), std::exp(a.value), a); }
  POMONA_HD friend Dual log(const Dual& a) { return of(std::log(a.value), 1 / a.value, a); }
  POMONA_HD friend Dual log1p(const Dual& a) { return of(std::log1p(a.value), 1 / (1 + a.value), a); }
  POMONA_HD friend bool operator<(const Dual& a, const Dual& b) { return a.value < b.value; }
  POMONA_HD friend bool operator>(const Dual& a, const Dual& b) { return a.value > b.value; }
};

}  // namespace pomona::math
