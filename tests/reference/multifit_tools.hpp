#pragma once

// What the two references of the multifit share.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <Eigen/Cholesky>

namespace kreco::reference {

template <class Entry>
const Entry& with_id(const std::vector<Entry>& entries, std::int64_t id) {
  return *std::ranges::find(entries, id, &Entry::id);
}

/// The active-set method, for a^T G a - 2 b^T a over a >= 0, from the amplitudes of the pass before.
template <class Matrix, class Vector>
Vector minimise_nonnegative(const Matrix& gram, const Vector& projection, const std::vector<int>& allowed, Vector a) {
  std::vector<int> free;
  std::ranges::copy_if(allowed, std::back_inserter(free), [&](int p) { return a[p] > 0; });
  for (int step = 0; step < 500; ++step) {
    Vector target = Vector::Zero(a.size());
    if (!free.empty()) {
      target(free) = Eigen::MatrixXd(gram(free, free)).llt().solve(Eigen::VectorXd(projection(free))).eval();
    }
    const auto reach = [&](int p) { return target[p] > 0 ? HUGE_VAL : a[p] / (a[p] - target[p]); };
    if (const auto blocking = std::ranges::min_element(free, {}, reach);
        blocking != free.end() && target[*blocking] <= 0) {
      if (a[*blocking] == 0) break;  // its gradient was rounding noise
      a += reach(*blocking) * (target - a);
      a[*blocking] = 0;
      free.erase(blocking);
      continue;
    }
    a = target;
    const Vector gradient = projection - gram * a;
    const auto offer = [&](int p) { return a[p] > 0 ? 0.0 : gradient[p]; };
    const int steepest = std::ranges::max(allowed, {}, offer);
    if (offer(steepest) < 1e-11) break;
    free.push_back(steepest);
  }
  return a;
}

}  // namespace kreco::reference
