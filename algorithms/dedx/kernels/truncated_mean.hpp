#pragma once

// Truncated means by selection. Each lane holds a track, and both of its charges advance together, so nothing branches
// on a value. Only counts, extremes and integers are added up, so no result depends on the order of the values or on
// the other lanes.

#include "kreco/core/math/lane_indices.hpp"
#include "kreco/dedx/kernels/sharing.hpp"

namespace kreco::dedx {

/// A number from 0 to 2^20, with 20 bits on either side of the point.
struct FixedPoint {
  static constexpr int bits = 20;
  static constexpr int most_addends = 1 << (31 - bits);

  Ints whole;
  Ints fraction;

  KRECO_INLINE static FixedPoint from(Floats x) {
    const Ints whole = to_int(x);
    return {whole, to_int((x - to_float(whole)) * to_float(1 << bits))};
  }
  KRECO_INLINE friend FixedPoint operator+(FixedPoint a, FixedPoint b) {
    return {a.whole + b.whole, a.fraction + b.fraction};
  }
};

/// The number of a lane's values, and their extremes.
struct Spread {
  Ints count;
  ByCharge<Floats> least;  ///< infinite where there are none
  ByCharge<Floats> most;   ///< 0 where there are none

  KRECO_INLINE friend Spread operator+(const Spread& a, const Spread& b) {
    return {a.count + b.count,
            {min(a.least[0], b.least[0]), min(a.least[1], b.least[1])},
            {max(a.most[0], b.most[0]), max(a.most[1], b.most[1])}};
  }
};

/// A lane has positive values, and `rejected_mark` in the rows that it does not use. The threads of a Squad each hold a
/// part of the rows, and all get the results for the whole.
template <class Threads = OneThread>
struct ChargeColumn {
  ByCharge<Floats>* rows;
  int size;
  Threads threads{};

  /// Joins term(value, q) over all rows, for each charge q.
  template <class Value, class Term, class Join>
  [[nodiscard]] KRECO_INLINE ByCharge<Value> reduce(Value start, const Term& term, const Join& join) const {
    ByCharge<Value> result{start, start};
    const auto take = [&](int row) {
      result[0] = join(result[0], term(rows[row][0], 0));
      result[1] = join(result[1], term(rows[row][1], 1));
    };
    constexpr int at_once = takes_device_routes ? 8 : 4;
    int row = 0;
    for (; row + at_once <= size; row += at_once) {
      KRECO_UNROLL
      for (int k = 0; k < at_once; ++k) take(row + k);
    }
    for (; row < size; ++row) take(row);
    return threads.join(result, [&](const ByCharge<Value>& a, const ByCharge<Value>& b) {
      return ByCharge<Value>{join(a[0], b[0]), join(a[1], b[1])};
    });
  }

  template <class Term>
  [[nodiscard]] KRECO_INLINE auto sum(const Term& term) const {
    using Value = decltype(term(Floats(), 0));
    return reduce(Value{}, term, [](Value a, Value b) { return a + b; });
  }

  [[nodiscard]] KRECO_INLINE ByCharge<Ints> count_up_to(const ByCharge<Floats>& limit) const {
    return sum([&](Floats value, int q) { return increment(Ints(0), value <= limit[q]); });
  }

  [[nodiscard]] KRECO_INLINE ByCharge<Floats> least_above(const ByCharge<Floats>& limit) const {
    return reduce(
        Floats(infinity), [&](Floats value, int q) { return select(value > limit[q], value, infinity); },
        [](Floats a, Floats b) { return min(a, b); });
  }

  [[nodiscard]] KRECO_INLINE ByCharge<Floats> most_up_to(const ByCharge<Floats>& limit) const {
    return reduce(
        Floats(0.0f), [&](Floats value, int q) { return where(value <= limit[q], value); },
        [](Floats a, Floats b) { return max(a, b); });
  }

  /// The largest of the k lowest values, or 0 where k is 0.
  [[nodiscard]] KRECO_STEP ByCharge<Floats> kth(Ints k, const Spread& spread) const {
    constexpr int few = 4;
    const ByCharge<Floats> value = threads.any(k > few) ? bisect(k, spread) : climb(k, spread);
    return {where(k > 0, value[0]), where(k > 0, value[1])};
  }

  /// Steps from each value to the next.
  [[nodiscard]] KRECO_INLINE ByCharge<Floats> climb(Ints k, const Spread& spread) const {
    ByCharge<Floats> value = spread.least;
    for (int passed = 1; threads.any(k > passed); ++passed) {
      const ByCharge<Ints> count = count_up_to(value);
      const ByCharge<Floats> next = least_above(value);
      for (int q = 0; q < 2; ++q) value[q] = select(count[q] < k, next[q], value[q]);
    }
    return value;
  }

  /// Halves the range of the bits, which positive floats order like integers, until it cuts off k values.
  [[nodiscard]] KRECO_INLINE ByCharge<Floats> bisect(Ints k, const Spread& spread) const {
    ByCharge<Ints> high{bits_of(spread.most[0]), bits_of(spread.most[1])};
    ByCharge<Ints> low;
    for (int q = 0; q < 2; ++q) low[q] = select(k > 0 && k < spread.count, bits_of(spread.least[q]), high[q]);
    while (threads.any(low[0] < high[0] || low[1] < high[1])) {
      const ByCharge<Ints> middle{low[0] + ((high[0] - low[0]) >> 1), low[1] + ((high[1] - low[1]) >> 1)};
      const ByCharge<Ints> count = count_up_to({from_bits(middle[0]), from_bits(middle[1])});
      for (int q = 0; q < 2; ++q) {
        high[q] = select(count[q] < k, high[q], middle[q]);
        low[q] = select(count[q] < k, middle[q] + 1, select(count[q] == k, middle[q], low[q]));
      }
    }
    return most_up_to({from_bits(high[0]), from_bits(high[1])});
  }

  /// The mean of the values of rank `lo` up to `hi`, or 0 if there are none.
  ///
  /// Clamped to the values at those ranks, the rows add up to the wanted sum, plus `lo` times the lower and
  /// size - `hi` times the upper. In fixed point that is exact, whatever the ties.
  [[nodiscard]] KRECO_STEP ByCharge<PerLane<float>> truncated_mean(Ints lo, Ints hi, const Spread& spread) const {
    const ByCharge<Floats> lower = kth(lo, spread);
    const ByCharge<Floats> upper = kth(hi, spread);
    const ByCharge<Floats> root{root_of_scale(upper[0]), root_of_scale(upper[1])};
    const auto fixed = [&](Floats value, int q) {
      return FixedPoint::from(min(max(value, lower[q]), upper[q]) * root[q] * root[q]);
    };

    ByCharge<LongSum> sums{};
    for (int first = 0; first < size; first += FixedPoint::most_addends) {
      const auto part = ChargeColumn<>{rows + first, min(size - first, FixedPoint::most_addends)}.sum(fixed);
      for (int q = 0; q < 2; ++q) sums[q].add(part[q], 1);
    }
    const int all_rows = threads.join(size, [](int a, int b) { return a + b; });
    ByCharge<PerLane<float>> means;
    for (int q = 0; q < 2; ++q) {
      sums[q] = threads.join(sums[q], [](const LongSum& a, const LongSum& b) { return a + b; });
      sums[q].add(fixed(lower[q], q), 0 - lo);
      sums[q].add(fixed(upper[q], q), hi - all_rows);
      means[q] = sums[q].mean(hi - lo, root[q]);
    }
    return means;
  }

  /// The power of two whose square brings `most` just below the limit of FixedPoint. The square itself may overflow.
  KRECO_INLINE static Floats root_of_scale(Floats most) {
    constexpr int mantissa_bits = 23;
    constexpr int bias = 127;
    const Ints exponent = (bits_of(most) >> mantissa_bits) - bias;
    return from_bits((((FixedPoint::bits - 1 - exponent) >> 1) + bias) << mantissa_bits);
  }

  struct LongSum {
    PerLane<std::int64_t> whole;
    PerLane<std::int64_t> fraction;

    KRECO_INLINE void add(FixedPoint term, Ints times) {
      const PerLane<int> wholes = unpack(term.whole);
      const PerLane<int> fractions = unpack(term.fraction);
      const PerLane<int> factors = unpack(times);
      for (int lane = 0; lane < lane_count; ++lane) {
        whole[lane] += std::int64_t{factors[lane]} * wholes[lane];
        fraction[lane] += std::int64_t{factors[lane]} * fractions[lane];
      }
    }

    KRECO_INLINE friend LongSum operator+(LongSum a, const LongSum& b) {
      for (int lane = 0; lane < lane_count; ++lane) {
        a.whole[lane] += b.whole[lane];
        a.fraction[lane] += b.fraction[lane];
      }
      return a;
    }

    [[nodiscard]] KRECO_INLINE PerLane<float> mean(Ints count, Floats root) const {
      const PerLane<int> counts = unpack(count);
      PerLane<float> means;
      for (int lane = 0; lane < lane_count; ++lane) {
        const double sum =
            static_cast<double>(whole[lane]) + static_cast<double>(fraction[lane]) / (1 << FixedPoint::bits);
        const double scale = square(static_cast<double>(lane_of(root, lane)));
        means[lane] = counts[lane] > 0 ? static_cast<float>(sum / (scale * counts[lane])) : 0.0f;
      }
      return means;
    }
  };
};

}  // namespace kreco::dedx
