#pragma once

// Numbers from text and from other types, refusing whatever would change the value by more than a float's rounding.

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace kreco::io {

/// From here on, a whole number in a Real may have been rounded. The limit of a double serves for wider types too.
template <class Real>
inline constexpr double exact_limit = sizeof(Real) == sizeof(float) ? 0x1p24 : 0x1p53;

template <class To, class From>
std::optional<To> convert_number(From value) {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    if (!std::in_range<To>(value)) return std::nullopt;
  } else if constexpr (std::is_integral_v<To>) {
    if (!(std::abs(value) < static_cast<From>(exact_limit<From>)) || std::trunc(value) != value) return std::nullopt;
    return convert_number<To>(static_cast<long long>(value));
  } else if constexpr (std::is_floating_point_v<From>) {
    if (std::isfinite(value) && !std::isfinite(static_cast<To>(value))) return std::nullopt;
  }
  return static_cast<To>(value);
}

/// The whole of `text` as a T. A whole number may be written `+3`, `3.0` or `3e2`.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto parse = [&](auto& value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size();
  };
  if (T value{}; parse(value)) return value;
  if (double value{}; parse(value)) return convert_number<T>(value);
  return std::nullopt;
}

/// What a T can hold, for messages.
template <class T>
std::string describe_number() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_integral_v<T>) {
    return "a whole number from " + std::to_string(Limits::min()) + " to " + std::to_string(Limits::max());
  } else {
    return "a number that fits " + std::to_string(8 * sizeof(T)) + " bits";
  }
}

}  // namespace kreco::io
