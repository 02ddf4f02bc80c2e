#pragma once

// Arithmetic on one item, written once for `Floats`: a SIMD pack of items on a host, a plain float on a device.
// Every operation rounds in each lane as it does on a float, so results do not depend on the width.
// Only this file, double_lanes.hpp and the lane_*.hpp touch Kokkos SIMD.

#include <cstdint>
#include <type_traits>

#include <Kokkos_SIMD.hpp>

#include "kreco/core/execution.hpp"
#include "kreco/core/math/lane_shuffles.hpp"

#if defined(KRECO_X86_LANES) || (!defined(KRECO_SCALAR_LANES) && !defined(KOKKOS_ENABLE_CUDA) && \
                                 !defined(KOKKOS_ENABLE_HIP) && defined(KOKKOS_ARCH_ARM_NEON))
#define KRECO_VECTOR_LANES
#endif

namespace kreco {

KRECO_INLINE float fma(float a, float b, float c) { return Kokkos::fma(a, b, c); }
/// c - a b, rounded once.
KRECO_INLINE float fnma(float a, float b, float c) { return Kokkos::fma(-a, b, c); }
KRECO_INLINE float sqrt(float x) { return Kokkos::sqrt(x); }
KRECO_INLINE float abs(float x) { return Kokkos::abs(x); }
KRECO_INLINE float min(float a, float b) { return a < b ? a : b; }
KRECO_INLINE float max(float a, float b) { return a > b ? a : b; }
KRECO_INLINE int min(int a, int b) { return a < b ? a : b; }
KRECO_INLINE int max(int a, int b) { return a > b ? a : b; }
KRECO_INLINE float select(bool mask, float yes, float no) { return mask ? yes : no; }
KRECO_INLINE int select(bool mask, int yes, int no) { return mask ? yes : no; }
/// `value` where the mask is set, else 0.
KRECO_INLINE float where(bool mask, float value) { return mask ? value : 0.0f; }
/// One more where the mask is set.
KRECO_INLINE int increment(int count, bool mask) { return count + static_cast<int>(mask); }
KRECO_INLINE bool any(bool mask) { return mask; }
/// Bit n is lane n.
KRECO_INLINE unsigned lane_bits(bool mask) { return mask ? 1U : 0U; }
KRECO_INLINE int bits_of(float x) { return Kokkos::bit_cast<int>(x); }
KRECO_INLINE float from_bits(int bits) { return Kokkos::bit_cast<float>(bits); }
KRECO_INLINE float to_float(int n) { return static_cast<float>(n); }

#ifndef KRECO_VECTOR_LANES

using Floats = float;
using Ints = int;
using Mask = bool;
inline constexpr int lane_count = 1;

KRECO_INLINE Floats load(const float* first) { return *first; }
KRECO_INLINE Ints load(const int* first) { return *first; }
KRECO_INLINE void store(float* first, Floats x) { *first = x; }
KRECO_INLINE void store(int* first, Ints n) { *first = n; }

#else

#ifdef KRECO_X86_LANES
template <class T>
using SimdPack = Kokkos::Experimental::simd<T>;
#else
/// NEON's, also where Kokkos prefers SVE: Grace's vectors are no wider, and an SVE mask cannot be read as bits.
template <class T>
using SimdPack = Kokkos::Experimental::basic_simd<T, Kokkos::Experimental::simd_abi::neon_fixed_size<16 / sizeof(T)>>;
#endif

using FloatPack = SimdPack<float>;
using IntPack = SimdPack<std::int32_t>;
using Mask = FloatPack::mask_type;
inline constexpr int lane_count = FloatPack::size();

struct Floats {
  FloatPack pack;

  Floats() = default;
  KRECO_INLINE Floats(float value) : pack(value) {}
  KRECO_INLINE explicit Floats(FloatPack value) : pack(value) {}

  // Kokkos negates by 0 - x, which loses the sign of a zero and cannot be folded into an fma.
  KRECO_INLINE friend Floats operator-(Floats a) { return a * -1.0f; }
  KRECO_INLINE friend Floats operator+(Floats a, Floats b) { return Floats(a.pack + b.pack); }
  KRECO_INLINE friend Floats operator-(Floats a, Floats b) { return Floats(a.pack - b.pack); }
  KRECO_INLINE friend Floats operator*(Floats a, Floats b) { return Floats(a.pack * b.pack); }
  KRECO_INLINE friend Floats operator/(Floats a, Floats b) { return Floats(a.pack / b.pack); }
  KRECO_INLINE friend Floats& operator+=(Floats& a, Floats b) { return a = a + b; }
  KRECO_INLINE friend Mask operator==(Floats a, Floats b) { return a.pack == b.pack; }
  KRECO_INLINE friend Mask operator<(Floats a, Floats b) { return a.pack < b.pack; }
  KRECO_INLINE friend Mask operator>(Floats a, Floats b) { return a.pack > b.pack; }
  KRECO_INLINE friend Mask operator<=(Floats a, Floats b) { return a.pack <= b.pack; }
  KRECO_INLINE friend Mask operator>=(Floats a, Floats b) { return a.pack >= b.pack; }
};

struct Ints {
  IntPack pack;

  Ints() = default;
  KRECO_INLINE Ints(int value) : pack(value) {}
  KRECO_INLINE explicit Ints(IntPack value) : pack(value) {}

  KRECO_INLINE friend Ints operator+(Ints a, Ints b) { return Ints(a.pack + b.pack); }
  KRECO_INLINE friend Ints operator-(Ints a, Ints b) { return Ints(a.pack - b.pack); }
  KRECO_INLINE friend Ints operator&(Ints a, Ints b) { return Ints(a.pack & b.pack); }
  KRECO_INLINE friend Ints operator^(Ints a, Ints b) { return Ints(a.pack ^ b.pack); }
  KRECO_INLINE friend Ints operator<<(Ints a, int count) { return Ints(a.pack << count); }
  KRECO_INLINE friend Ints operator>>(Ints a, int count) { return Ints(a.pack >> count); }
  KRECO_INLINE friend Mask operator==(Ints a, Ints b) { return Mask{a.pack == b.pack}; }
  KRECO_INLINE friend Mask operator>(Ints a, Ints b) { return Mask{a.pack > b.pack}; }
  KRECO_INLINE friend Mask operator<(Ints a, Ints b) { return b > a; }
};

KRECO_INLINE Floats load(const float* first) {
  return Floats(FloatPack(first, Kokkos::Experimental::simd_flag_default));
}
KRECO_INLINE Ints load(const int* first) { return Ints(IntPack(first, Kokkos::Experimental::simd_flag_default)); }

KRECO_INLINE void store(float* first, Floats x) {
  Kokkos::Experimental::simd_unchecked_store(x.pack, first, Kokkos::Experimental::simd_flag_default);
}
KRECO_INLINE void store(int* first, Ints n) {
  Kokkos::Experimental::simd_unchecked_store(n.pack, first, Kokkos::Experimental::simd_flag_default);
}

KRECO_INLINE Ints bits_of(Floats x) { return Ints(Kokkos::bit_cast<IntPack>(x.pack)); }
KRECO_INLINE Floats from_bits(Ints bits) { return Floats(Kokkos::bit_cast<FloatPack>(bits.pack)); }
KRECO_INLINE Floats to_float(Ints n) { return Floats(FloatPack(n.pack)); }

KRECO_INLINE Floats fma(Floats a, Floats b, Floats c) { return Floats(Kokkos::fma(a.pack, b.pack, c.pack)); }

KRECO_INLINE Floats fnma(Floats a, Floats b, Floats c) {
  // GCC would keep a shared -a in a register of its own.
#if defined(KOKKOS_ARCH_AVX2)
  return Floats(FloatPack(
      _mm256_fnmadd_ps(static_cast<__m256>(a.pack), static_cast<__m256>(b.pack), static_cast<__m256>(c.pack))));
#elif defined(KOKKOS_ARCH_AVX512XEON)
  return Floats(FloatPack(
      _mm512_fnmadd_ps(static_cast<__m512>(a.pack), static_cast<__m512>(b.pack), static_cast<__m512>(c.pack))));
#else
  return fma(-a, b, c);
#endif
}

KRECO_INLINE Floats sqrt(Floats x) { return Floats(Kokkos::sqrt(x.pack)); }
KRECO_INLINE Floats abs(Floats x) { return Floats(Kokkos::abs(x.pack)); }

KRECO_INLINE Floats select(Mask mask, Floats yes, Floats no) {
  return Floats(Kokkos::Experimental::condition(mask, yes.pack, no.pack));
}
KRECO_INLINE Ints select(Mask mask, Ints yes, Ints no) { return bits_of(select(mask, from_bits(yes), from_bits(no))); }

// With a NaN, or two zeros, the result is b, as on a float. NEON's own instructions would give the NaN.
#ifdef KRECO_X86_LANES
KRECO_INLINE Floats min(Floats a, Floats b) { return Floats(Kokkos::min(a.pack, b.pack)); }
KRECO_INLINE Floats max(Floats a, Floats b) { return Floats(Kokkos::max(a.pack, b.pack)); }
#else
KRECO_INLINE Floats min(Floats a, Floats b) { return select(a < b, a, b); }
KRECO_INLINE Floats max(Floats a, Floats b) { return select(a > b, a, b); }
#endif

KRECO_INLINE Floats where(Mask mask, Floats value) {
#ifdef KOKKOS_ARCH_AVX2
  return Floats(FloatPack(_mm256_and_ps(static_cast<__m256>(mask), static_cast<__m256>(value.pack))));
#else
  return select(mask, value, 0.0f);
#endif
}

KRECO_INLINE Ints min(Ints a, Ints b) { return select(a < b, a, b); }

KRECO_INLINE Ints increment(Ints count, Mask mask) {
#ifdef KOKKOS_ARCH_AVX2
  return count - Ints(Kokkos::bit_cast<IntPack>(mask));  // a set lane is -1
#else
  return select(mask, count + 1, count);
#endif
}

KRECO_INLINE unsigned lane_bits(Mask mask) {
#if defined(KOKKOS_ARCH_AVX2)
  return static_cast<unsigned>(_mm256_movemask_ps(static_cast<__m256>(mask)));
#elif defined(KOKKOS_ARCH_AVX512XEON)
  return static_cast<__mmask16>(mask);
#else
  return vaddvq_u32(vandq_u32(static_cast<uint32x4_t>(mask), uint32x4_t{1, 2, 4, 8}));
#endif
}

KRECO_INLINE bool any(Mask mask) { return lane_bits(mask) != 0; }

#endif

KRECO_INLINE int count_lanes(Mask mask) { return Kokkos::Experimental::popcount_builtin(lane_bits(mask)); }

template <class T>
using PerLane = Array<T, lane_count>;

KRECO_INLINE PerLane<float> unpack(Floats x) { return Kokkos::bit_cast<PerLane<float>>(x); }
KRECO_INLINE PerLane<int> unpack(Ints n) { return Kokkos::bit_cast<PerLane<int>>(n); }

/// The pack whose lanes are value_of(0), value_of(1), ...: Floats from floats, Ints from ints.
template <class ValueOf>
KRECO_INLINE auto gather(const ValueOf& value_of) {
#ifdef KRECO_VECTOR_LANES
  const auto generate = [&](auto lane) { return value_of(static_cast<int>(lane)); };
  if constexpr (std::is_same_v<decltype(value_of(0)), float>) {
    return Floats(FloatPack(generate));
  } else {
    return Ints(IntPack(generate));
  }
#else
  return value_of(0);
#endif
}

/// The pack at `first` of an array that has no margin. Lanes beyond its end repeat the last element.
template <class T>
KRECO_INLINE auto load_within(const T* values, int first, int size) {
  if (first + lane_count <= size) [[likely]] {
    return load(values + first);
  }
#if defined(KRECO_VECTOR_LANES) && defined(KOKKOS_ARCH_AVX512XEON)
  const __m512i last = _mm512_set1_epi32(Kokkos::bit_cast<int>(values[size - 1]));
  const __m512i pack = _mm512_mask_loadu_epi32(last, (1U << max(size - first, 0)) - 1, values + first);
  return __builtin_bit_cast(decltype(load(values)), pack);
#else
  return gather([&](int lane) { return values[min(first + lane, size - 1)]; });
#endif
}

/// 0, 1, 2, ...
KRECO_INLINE Ints lane_numbers() {
  return gather([](int lane) { return lane; });
}

/// The numbers of the lanes whose bits are set, lowest first. The remaining lanes are arbitrary.
KRECO_INLINE Ints set_lanes([[maybe_unused]] unsigned bits) {
#if !defined(KRECO_VECTOR_LANES)
  return 0;
#elif defined(KOKKOS_ARCH_AVX512XEON)
  return Ints(IntPack(_mm512_maskz_compress_epi32(bits, static_cast<__m512i>(lane_numbers().pack))));
#else
  alignas(64) static constexpr auto table = [] {
    Array<PerLane<int>, 1U << lane_count> lists{};
    for (unsigned pattern = 0; pattern < 1U << lane_count; ++pattern) {
      for (int lane = 0, found = 0; lane < lane_count; ++lane) {
        if ((pattern >> lane & 1U) != 0) lists[pattern][found++] = lane;
      }
    }
    return lists;
  }();
  return load(table[bits].data());
#endif
}

namespace detail {

/// Lane n gets lane n ^ distance, for a power of two.
KRECO_INLINE Floats swap_lanes(Floats x, int distance) {
#ifdef KRECO_X86_LANES
  return Floats(FloatPack(swap_lanes(static_cast<Blocks>(x.pack), distance)));
#else
  const PerLane<float> values = unpack(x);
  return gather([&](int lane) { return values[lane ^ distance]; });
#endif
}

}  // namespace detail

/// Combines the lower half of the lanes with the upper, until one is left.
template <class Combine>
KRECO_INLINE float fold(Floats x, const Combine& combine) {
  KRECO_UNROLL
  for (int half = lane_count / 2; half > 0; half /= 2) x = combine(x, detail::swap_lanes(x, half));
  return unpack(x)[0];
}

/// The sum of the lanes, by halving.
KRECO_INLINE float fold(Floats x) {
  return fold(x, [](Floats a, Floats b) { return a + b; });
}

KRECO_INLINE float least_lane(Floats x) {
  return fold(x, [](Floats a, Floats b) { return min(a, b); });
}

KRECO_INLINE float greatest_lane(Floats x) {
  return fold(x, [](Floats a, Floats b) { return max(a, b); });
}

/// A row of N floats for each lane, seen as N packs: lane n of [k] is row_of(n)[k].
template <int N>
class LaneRows {
 public:
  static_assert(N % 4 == 0, "pad the rows to a multiple of four");

  template <class RowOf>
  KRECO_INLINE explicit LaneRows(const RowOf& row_of) {
#ifndef KRECO_VECTOR_LANES
    columns_ = row_of(0);
#else
    PerLane<const float*> rows;
    KRECO_UNROLL  // or GCC computes the addresses in vectors, only to take them apart again
    for (int lane = 0; lane < lane_count; ++lane) rows[lane] = row_of(lane);
    for (int k = 0; k < N; k += 4) {
#ifdef KRECO_X86_LANES
      detail::Blocks a = detail::load_blocks(rows.data(), k);
      detail::Blocks b = detail::load_blocks(rows.data() + 1, k);
      detail::Blocks c = detail::load_blocks(rows.data() + 2, k);
      detail::Blocks d = detail::load_blocks(rows.data() + 3, k);
      detail::transpose_blocks(a, b, c, d);
      columns_[k] = Floats(FloatPack(a));
      columns_[k + 1] = Floats(FloatPack(b));
      columns_[k + 2] = Floats(FloatPack(c));
      columns_[k + 3] = Floats(FloatPack(d));
#else
      for (int j = k; j < k + 4; ++j) columns_[j] = gather([&](int lane) { return rows[lane][j]; });
#endif
    }
#endif
  }

  KRECO_INLINE Floats operator[](int k) const { return columns_[k]; }

  /// All N at once, of rows that begin at multiples of 16 bytes. A GPU pays for each load of scattered rows, not for
  /// its size, so it takes four floats at a time.
#ifdef KRECO_VECTOR_LANES
  [[nodiscard]] KRECO_INLINE const Array<Floats, N>& fetch() const { return columns_; }
#else
  [[nodiscard]] KRECO_INLINE Array<Floats, N> fetch() const {
    struct alignas(16) Four {
      float values[4];  // NOLINT(modernize-avoid-c-arrays)
    };
    Array<Floats, N> values;
    KRECO_UNROLL
    for (int k = 0; k < N; k += 4) {
      const Four four = *reinterpret_cast<const Four*>(columns_ + k);
      KRECO_UNROLL
      for (int j = 0; j < 4; ++j) values[k + j] = four.values[j];
    }
    return values;
  }
#endif

 private:
  // A single lane reads its row in place.
  std::conditional_t<lane_count == 1, const float*, Array<Floats, N>> columns_;
};

/// One lane of a pack in memory.
template <class Pack>
KRECO_INLINE auto lane_of(const Pack& pack, int lane) {
  std::conditional_t<std::is_same_v<Pack, Floats>, float, int> value = 0;
  static_assert(std::is_same_v<Pack, Floats> || std::is_same_v<Pack, Ints>);
  __builtin_memcpy(&value, reinterpret_cast<const char*>(&pack) + lane * sizeof value, sizeof value);
  return value;
}

inline constexpr float infinity = Kokkos::Experimental::infinity_v<float>;

template <class Real>
KRECO_INLINE Real square(Real x) {
  return x * x;
}

/// x, negated where the sign bit of `sign` is set.
template <class Real>
KRECO_INLINE Real flip_sign(Real x, Real sign) {
  return from_bits(bits_of(x) ^ (bits_of(sign) & bits_of(-0.0f)));
}

template <class Real>
KRECO_INLINE auto is_finite(Real x) {
  return abs(x) < infinity;
}

}  // namespace kreco
