// The arithmetic of TensorFlow's optimizer ops, for one element or one vector of them.
//
// A rule's `Step` is given the elements `s` of the op's variables and its scalar inputs `h`, each
// in the order of the op's inputs, the gradient `g`, and the op's one boolean attribute.
#pragma once

#include <array>
#include <cmath>

#include "compute/simd.h"

namespace tensorloom::update_rules {

using simd::Max;
using simd::Min;
using simd::Sqrt;

inline double Sqrt(double x) { return std::sqrt(x); }
inline double Max(double a, double b) { return std::isnan(b) || a < b ? b : a; }
inline double Min(double a, double b) { return std::isnan(b) || b < a ? b : a; }

// Moves x towards zero by `amount`, and no further.
template <class V>
TENSORLOOM_INLINE V Shrink(V x, V amount) {
  amount = Max(amount, V{});
  return x - Min(Max(x, -amount), amount);
}

template <size_t kNumVariables, size_t kNumScalars, size_t kNumScalarsAfterGradient = 0>
struct Rule {
  static constexpr size_t kVariables = kNumVariables;
  static constexpr size_t kScalars = kNumScalars;
  static constexpr size_t kScalarsAfterGradient = kNumScalarsAfterGradient;
};

#define TENSORLOOM_STEP                                                     \
  template <class V>                                                        \
  static TENSORLOOM_INLINE void Step(std::array<V, kVariables>& s,          \
                                     const std::array<V, kScalars>& h, V g, \
                                     [[maybe_unused]] bool flag)

struct GradientDescent : Rule<1, 1> {
  TENSORLOOM_STEP { s[0] -= g * h[0]; }
};

struct ProximalGradientDescent : Rule<1, 3> {
  TENSORLOOM_STEP {
    const auto& [lr, l1, l2] = h;
    s[0] = Shrink(s[0] - g * lr, lr * l1) / (1 + l2 * lr);
  }
};

// The flag of both momentum rules, and of Adam, is use_nesterov.
struct Momentum : Rule<2, 2, 1> {
  TENSORLOOM_STEP {
    auto& [var, accum] = s;
    const auto& [lr, momentum] = h;
    accum = accum * momentum + g;
    var -= flag ? g * lr + accum * momentum * lr : accum * lr;
  }
};

struct KerasMomentum : Rule<2, 2, 1> {
  TENSORLOOM_STEP {
    auto& [var, accum] = s;
    const auto& [lr, momentum] = h;
    accum = accum * momentum - g * lr;
    var += flag ? accum * momentum - g * lr : accum;
  }
};

// The flag of both Adagrad rules is update_slots.
struct Adagrad : Rule<2, 1> {
  TENSORLOOM_STEP {
    auto& [var, accum] = s;
    if (flag) accum += g * g;
    var -= g * h[0] / Sqrt(accum);
  }
};

struct AdagradV2 : Rule<2, 2> {
  TENSORLOOM_STEP {
    auto& [var, accum] = s;
    const auto& [lr, epsilon] = h;
    if (flag) accum += g * g;
    var -= g * lr / (Sqrt(accum) + epsilon);
  }
};

struct ProximalAdagrad : Rule<2, 3> {
  TENSORLOOM_STEP {
    auto& [var, accum] = s;
    const auto& [lr, l1, l2] = h;
    accum += g * g;
    const V rate = lr / Sqrt(accum);
    var = Shrink(var - g * rate, rate * l1) / (1 + l2 * rate);
  }
};

struct Adadelta : Rule<3, 3> {
  TENSORLOOM_STEP {
    auto& [var, accum, accum_update] = s;
    const auto& [lr, rho, epsilon] = h;
    accum = accum * rho + g * g * (1 - rho);
    const V update = Sqrt(accum_update + epsilon) / Sqrt(accum + epsilon) * g;
    var -= update * lr;
    accum_update = accum_update * rho + update * update * (1 - rho);
  }
};

struct RmsProp : Rule<3, 4> {
  TENSORLOOM_STEP {
    auto& [var, ms, mom] = s;
    const auto& [lr, rho, momentum, epsilon] = h;
    ms += (g * g - ms) * (1 - rho);
    mom = mom * momentum + g * lr / Sqrt(ms + epsilon);
    var -= mom;
  }
};

struct CenteredRmsProp : Rule<4, 4> {
  TENSORLOOM_STEP {
    auto& [var, mg, ms, mom] = s;
    const auto& [lr, rho, momentum, epsilon] = h;
    ms += (g * g - ms) * (1 - rho);
    mg += (g - mg) * (1 - rho);
    mom = mom * momentum + g * lr / Sqrt(ms - mg * mg + epsilon);
    var -= mom;
  }
};

// With four variables, it is AMSGrad.
template <size_t kNumVariables>
struct Adam : Rule<kNumVariables, 6> {
  static constexpr size_t kVariables = kNumVariables;
  static constexpr size_t kScalars = 6;
  TENSORLOOM_STEP {
    const auto& [beta1_power, beta2_power, lr, beta1, beta2, epsilon] = h;
    const V rate = lr * Sqrt(1 - beta2_power) / (1 - beta1_power);
    V& m = s[1];
    V& v = s[2];
    m += (g - m) * (1 - beta1);
    v += (g * g - v) * (1 - beta2);
    if constexpr (kVariables == 4) s[3] = Max(s[3], v);
    const V direction = flag ? g * (1 - beta1) + m * beta1 : m;
    s[0] -= direction * rate / (Sqrt(s.back()) + epsilon);
  }
};

struct AdaMax : Rule<3, 5> {
  TENSORLOOM_STEP {
    auto& [var, m, v] = s;
    const auto& [beta1_power, lr, beta1, beta2, epsilon] = h;
    m += (g - m) * (1 - beta1);
    v = Max(v * beta2, Max(g, -g));
    var -= lr / (1 - beta1_power) * (m / (v + epsilon));
  }
};

#undef TENSORLOOM_STEP

}  // namespace tensorloom::update_rules
