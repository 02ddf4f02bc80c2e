// Decides from the raw samples which rule gives each frame its amplitude, and how much work it promises.

#include <string>

#include "kreco/core/errors.hpp"
#include "kreco/ecal/steps.hpp"

namespace kreco::ecal {
namespace {

using Counts = Array<int, sample_count>;

KRECO_INLINE State state_of(const Frame& frame, const Crystal& crystal) {
  if (frame.gain_ids == all_gain_12) return crystal.levels[level::noise(0)] == 0.0f ? State::failed : State::fit;
  if (((frame.gain_ids | frame.gain_ids >> 1) & all_gain_12) != all_gain_12) return State::saturated;
  for (int i = 0; i < sample_count; ++i) {
    if (crystal.levels[level::noise(frame.range(i))] * crystal.factor(frame.range(i)) == 0.0f) return State::failed;
  }
  return crystal.uses_peak_sample ? State::peak_sample : State::fit;
}

KRECO_INLINE void find_own_pedestal(Frame& frame, const Crystal& crystal, const Counts& adc) {
  const bool first_usable = frame.gain_id(0) == 1;
  const bool both_usable =
      (frame.gain_ids & 0xf) == (all_gain_12 & 0xf) && abs(to_float(adc[1] - adc[0])) < 3.0f * crystal.levels[level::noise(0)];
  const float measured = 0.5f * to_float(adc[0] + select(both_usable, adc[1], adc[0]));
  frame.own_pedestal = first_usable ? measured : crystal.levels[level::pedestal(0)];
  frame.own_pedestal_samples = both_usable ? 2 : 1;
}

/// The fit needs more passes as the largest pulse doubles against the noise.
KRECO_INLINE int fit_grade(const Frame& frame, const Crystal& crystal, const Counts& adc) {
  if (frame.gain_ids != all_gain_12) return grade_count - 1;
  int highest = 0;
  KRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) highest = max(highest, adc[i]);
  const float height = (to_float(highest) - crystal.levels[level::pedestal(0)]) / crystal.levels[level::noise(0)];
  const int doublings = (bits_of(max(height, 0.5f)) - bits_of(0.5f)) >> 23;
  return min(doublings, grade_count - 1);
}

/// The ratio method works on pairs of samples over 1 count, and keeps none whose later sample is lost in the noise.
KRECO_INLINE int time_grade(const Frame& frame, const Crystal& crystal, const Counts& adc) {
  if (frame.gain_ids != all_gain_12) return grade_count - 1;
  // A measured pedestal is a whole or half count, so the first test is exact.
  const int count_level = static_cast<int>(frame.own_pedestal) + 1;
  const int noise_level = static_cast<int>(frame.own_pedestal + min(max(crystal.levels[level::noise(0)], 1.0f), 1e4f));
  int over_one_count = 0;
  int over_noise = 0;
  KRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) {
    over_one_count += static_cast<int>(adc[i] > count_level);
    over_noise += static_cast<int>(adc[i] > noise_level);
  }
  return over_one_count < 2 ? no_work : (over_one_count + 2 * over_noise) / 2;
}

struct Findings {
  int first_bad_frame = Kokkos::Experimental::finite_max_v<int>;
  int unknown_frames = 0;
};

struct Classify {
  using value_type = Findings;

  ChannelMap channels;
  View<const Crystal*> crystals;
  Digis digis;
  View<Frame*> frames;
  bool skips_unknown;
  bool measures_time;

  KOKKOS_INLINE_FUNCTION void operator()(int row, Findings& findings) const {
    Frame frame{};
    Counts adc;
    int adc_bits = 0;
    int gain_bits = 0;
    KRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      adc[i] = digis.adc(row, i);
      adc_bits |= adc[i];
      gain_bits |= digis.gain(row, i);
      frame.gain_ids |= digis.gain(row, i) << 2 * i;
    }
    const auto entry = channels.find(digis.channel(row));
    const bool known = channels.valid_at(entry);
    if (adc_bits > largest_adc || gain_bits > largest_gain_id || !(known || skips_unknown)) {
      findings.first_bad_frame = min(findings.first_bad_frame, row);
    } else if (!known) {
      ++findings.unknown_frames;
    } else {
      frame.crystal = channels.value_at(entry);
      describe(frame, crystals(frame.crystal), adc);
    }
    frames(row) = frame;
  }

  KRECO_INLINE void describe(Frame& frame, const Crystal& crystal, const Counts& adc) const {
    frame.state = crystal.masked ? State::dropped : state_of(frame, crystal);
    find_own_pedestal(frame, crystal, adc);
    const bool timed = measures_time && (frame.state == State::fit || frame.state == State::peak_sample);
    frame.fit_grade = frame.state == State::fit ? fit_grade(frame, crystal, adc) : no_work;
    frame.time_grade = timed ? time_grade(frame, crystal, adc) : no_work;
  }

  KOKKOS_INLINE_FUNCTION void init(Findings& findings) const { findings = {}; }

  KOKKOS_INLINE_FUNCTION void join(Findings& findings, const Findings& more) const {
    findings.first_bad_frame = min(findings.first_bad_frame, more.first_bad_frame);
    findings.unknown_frames += more.unknown_frames;
  }
};

[[noreturn]] void refuse_frame(const Exec& exec, const Digis& digis, int row) {
  const auto check_samples = [&](const std::string& column, const auto& samples, int largest) {
    for (int i = 0; i < sample_count; ++i) {
      const int value = read_back(exec, samples.data() + std::ptrdiff_t{row} * sample_count + i);
      if (value <= largest) continue;
      throw RowError("digis", row, column + "_" + std::to_string(i),
                     std::to_string(value) + " is above " + std::to_string(largest));
    }
  };
  check_samples("adc", digis.adc, largest_adc);
  check_samples("gain", digis.gain, largest_gain_id);
  throw RowError("digis", row, "channel",
                 std::to_string(read_back(exec, digis.channel.data() + row)) +
                     " is not in the table channels (ecal.unknown_channels: skip leaves such frames out)");
}

}  // namespace

int classify(const Exec& exec, const Parameters& parameters, const ChannelMap& channels, const Batch& batch) {
  const int count = batch.frames.extent_int(0);
  const Classify kernel{channels,
                        batch.detector.crystals,
                        batch.digis,
                        batch.frames,
                        parameters.unknown_channels == UnknownChannels::skip,
                        parameters.time_method == TimeMethod::ratio};
  Findings findings;
  Kokkos::parallel_reduce("kreco::ecal::classify", Range(exec, 0, count), kernel, findings);
  if (findings.first_bad_frame < count) refuse_frame(exec, batch.digis, findings.first_bad_frame);
  return findings.unknown_frames;
}

int list_kept_frames(const Exec& exec, const View<const Frame*>& frames, const View<int*>& kept) {
  int count = 0;
  Kokkos::parallel_scan(
      "kreco::ecal::list_kept_frames", Range(exec, 0, frames.extent_int(0)),
      KOKKOS_LAMBDA(int frame, int& row, bool final) {
        if (frames(frame).state == State::dropped) return;
        if (final) kept(row) = frame;
        ++row;
      },
      count);
  return count;
}

}  // namespace kreco::ecal
