// Decides from the raw samples which rule gives each frame its amplitude, and how much work it will need.

#include <string>

#include "kreco/core/errors.hpp"
#include "kreco/ecal/kernels/steps.hpp"

namespace kreco::ecal {
namespace {

/// Two bits a sample, or -1 if an id is out of range.
KRECO_INLINE int pack_gain_ids(const std::uint8_t* gain) {
  std::uint64_t head = 0;
  std::uint16_t tail = 0;
  __builtin_memcpy(&head, gain, sizeof head);
  __builtin_memcpy(&tail, gain + sizeof head, sizeof tail);
  if (head == 0x0101010101010101 && tail == 0x0101) return all_gain_12;
  int ids = 0;
  for (int i = 0; i < sample_count; ++i) {
    if (gain[i] > largest_gain_id) return -1;
    ids |= gain[i] << 2 * i;
  }
  return ids;
}

KRECO_INLINE State state_of(const Frame& frame, const Crystal& crystal) {
  if (crystal.masked) return State::dropped;
  if (frame.gain_ids == all_gain_12) return crystal.levels[level::noise(0)] == 0.0f ? State::failed : State::fit;
  if (((frame.gain_ids | frame.gain_ids >> 1) & all_gain_12) != all_gain_12) return State::saturated;
  for (int i = 0; i < sample_count; ++i) {
    if (crystal.levels[level::noise(frame.range(i))] * crystal.factor(frame.range(i)) == 0.0f) return State::failed;
  }
  return crystal.uses_peak_sample ? State::peak_sample : State::fit;
}

/// The fit needs more passes as the largest pulse doubles against the noise.
template <class Real>
KRECO_INLINE auto doublings(Real height, Real noise) {
  return (bits_of(max(height / noise, Real(0.5f))) - bits_of(0.5f)) >> 23;
}

/// What the raw counts of a pack of frames give.
struct Survey {
  PerLane<float> highest;
  PerLane<float> own_pedestal;
  PerLane<int> own_pedestal_samples;
  PerLane<int> fit_grade;
  PerLane<int> time_grade;
};

KRECO_INLINE Survey survey(const Samples& adc, Ints gain_ids, Floats pedestal, Floats noise) {
  const Mask first_usable = (gain_ids & 3) == 1;
  const Mask both_usable = (gain_ids & 0xf) == (all_gain_12 & 0xf) && abs(adc[1] - adc[0]) < 3.0f * noise;
  const Floats own_pedestal = select(both_usable, 0.5f * (adc[0] + adc[1]), select(first_usable, adc[0], pedestal));

  Floats highest = 0.0f;
  Ints over_one_count = 0;
  Ints likely_pairs = 0;
  KRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) {
    highest = max(highest, adc[i]);
    // The ratio method works on pairs of samples over 1 count, and keeps few whose second is lost in the noise.
    likely_pairs =
        select(adc[i] - own_pedestal > max(1.35f * noise, 1.0f), likely_pairs + over_one_count, likely_pairs);
    over_one_count = increment(over_one_count, adc[i] - own_pedestal > 1.0f);
  }
  const Mask plain = gain_ids == all_gain_12;
  const Ints top_grade = grade_count - 1;
  const Ints pairs = select(over_one_count < 2, Ints(no_work), min((likely_pairs + 1) >> 1, top_grade));
  return {unpack(highest), unpack(own_pedestal), unpack(increment(1, both_usable)),
          unpack(select(plain, min(doublings(highest - pedestal, noise), top_grade), top_grade)),
          unpack(select(plain, pairs, top_grade))};
}

struct Findings {
  int first_bad_frame = Kokkos::Experimental::finite_max_v<int>;
  int unknown_frames = 0;
};

/// What both kinds of frame go through.
struct Inspection {
  using value_type = Findings;

  Batch batch;
  bool skips_unknown;

  /// Whether a frame goes on to get a state.
  KRECO_INLINE bool admits(int row, int crystal, bool has_bad_sample, Findings& findings) const {
    if (has_bad_sample || (crystal < 0 && !skips_unknown)) {
      findings.first_bad_frame = min(findings.first_bad_frame, row);
      return false;
    }
    if (crystal < 0) ++findings.unknown_frames;
    return crystal >= 0;
  }

  KOKKOS_INLINE_FUNCTION static void init(Findings& findings) { findings = {}; }

  KOKKOS_INLINE_FUNCTION static void join(Findings& findings, const Findings& more) {
    findings.first_bad_frame = min(findings.first_bad_frame, more.first_bad_frame);
    findings.unknown_frames += more.unknown_frames;
  }
};

/// CMS's frames, a pack at a time.
struct Classify : Inspection {
  bool measures_time;

  KOKKOS_INLINE_FUNCTION void operator()(int pack, Findings& findings) const {
    const int first = pack * lane_count;
    const int size = min(lane_count, batch.frames.extent_int(0) - first);
    PerLane<const std::uint16_t*> counts;
    PerLane<int> crystals;
    PerLane<int> gain_ids;
    for (int lane = 0; lane < lane_count; ++lane) {
      const int row = first + min(lane, size - 1);
      counts[lane] = &batch.digis.adc(row, 0);
      crystals[lane] = batch.detector.channels.find(batch.digis.channel(row));
      gain_ids[lane] = pack_gain_ids(&batch.digis.gain(row, 0));
    }
    const auto level_of = [&](int index) {
      return gather(
          [&](int lane) { return crystals[lane] < 0 ? 1.0f : batch.detector.crystals(crystals[lane]).levels[index]; });
    };
    const Survey found =
        survey(load_adc(counts), load(gain_ids.data()), level_of(level::pedestal(0)), level_of(level::noise(0)));

    for (int lane = 0; lane < size; ++lane) {
      Frame frame{crystals[lane],
                  gain_ids[lane],
                  found.own_pedestal[lane],
                  static_cast<std::uint8_t>(found.own_pedestal_samples[lane]),
                  State::dropped,
                  no_work,
                  no_work};
      if (admits(first + lane, frame.crystal, found.highest[lane] > largest_adc || frame.gain_ids < 0, findings)) {
        frame.state = state_of(frame, batch.detector.crystals(frame.crystal));
      }
      if (frame.state == State::fit) frame.fit_grade = found.fit_grade[lane];
      if (measures_time && frame.has_pulse()) frame.time_grade = found.time_grade[lane];
      batch.frames(first + lane) = frame;
    }
  }
};

struct ClassifyWaveform : Inspection {
  KOKKOS_INLINE_FUNCTION void operator()(int row, Findings& findings) const {
    const Readout& digis = batch.digis;
    const float* const counts = &digis.waveform(row, 0);
    float lowest = counts[0];
    float highest = counts[0];
    float finiteness = 0.0f;  // not a number once a count is not finite
    for (int i = 0; i < digis.samples; ++i) {
      lowest = min(lowest, counts[i]);
      highest = max(highest, counts[i]);
      finiteness += 0.0f * counts[i];
    }
    unsigned ids_seen = digis.has_gains() ? 0U : 1U << 1;
    for (int i = 0; i < digis.samples && digis.has_gains(); ++i) {
      ids_seen |= 1U << min(digis.gain_id(row, i), largest_gain_id + 1);
    }

    Frame frame{batch.detector.channels.find(digis.channel(row)), 0, 0.0f, 0, State::dropped, no_work, no_work};
    for (int id = 1; id <= largest_gain_id; ++id) frame.gain_ids |= has_id(ids_seen, id) ? id << 2 * id : 0;
    if (admits(row, frame.crystal, !is_finite(finiteness) || has_id(ids_seen, largest_gain_id + 1), findings)) {
      const Crystal& crystal = batch.detector.crystals(frame.crystal);
      frame.state = state_by_ids(ids_seen, lowest <= digis.lowest || highest >= digis.highest, crystal);
      const float height =
          digis.polarity * ((digis.polarity > 0.0f ? highest : lowest) - crystal.levels[level::pedestal(0)]);
      if (frame.state == State::fit)
        frame.fit_grade = min(doublings(height, crystal.levels[level::noise(0)]), grade_count - 1);
    }
    batch.frames(row) = frame;
  }

  KRECO_INLINE static bool has_id(unsigned ids, int id) { return (ids >> id & 1U) != 0; }

  KRECO_INLINE static State state_by_ids(unsigned ids, bool is_clipped, const Crystal& crystal) {
    if (crystal.masked) return State::dropped;
    if (is_clipped || has_id(ids, 0)) return State::saturated;
    for (int range = 0; range < range_count; ++range) {
      if (has_id(ids, range + 1) && crystal.levels[level::noise(range)] == 0.0f) return State::failed;
    }
    return crystal.uses_peak_sample && ids != 1U << 1 ? State::peak_sample : State::fit;
  }
};

[[noreturn]] void refuse_frame(const Exec& exec, const Readout& digis, int row) {
  const auto check_samples = [&](const std::string& column, const auto& samples, const auto& complaint_about) {
    for (int i = 0; i < digis.samples && samples.extent(0) > 0; ++i) {
      const std::string complaint =
          complaint_about(read_back(exec, samples.data() + std::ptrdiff_t{row} * digis.samples + i));
      if (!complaint.empty()) throw RowError("digis", row, column + "_" + std::to_string(i), complaint);
    }
  };
  const auto if_above = [](int largest, const char* advice) {
    return [=](int value) {
      return value <= largest ? "" : std::to_string(value) + " is above " + std::to_string(largest) + advice;
    };
  };
  check_samples("adc", digis.adc, if_above(largest_adc, ". For another converter than CMS's, give ecal.adc_limits"));
  check_samples("adc", digis.waveform,
                [](float count) { return is_finite(count) ? "" : to_text(count) + " is not finite"; });
  check_samples("gain", digis.gain, if_above(largest_gain_id, ""));
  throw RowError("digis", row, "channel",
                 std::to_string(read_back(exec, digis.channel.data() + row)) +
                     " is not in the table channels (ecal.unknown_channels: skip leaves such frames out)");
}

}  // namespace

int classify(const Exec& exec, const Parameters& parameters, const Batch& batch) {
  const int count = batch.frames.extent_int(0);
  const Inspection inspection{batch, parameters.unknown_channels == UnknownChannels::skip};
  Findings findings;
  if (parameters.front_end.has_cms_frames()) {
    Kokkos::parallel_reduce("kreco::ecal::classify", Range(exec, 0, divide_up(count, lane_count)),
                            Classify{inspection, parameters.chosen_time_method() == TimeMethod::ratio}, findings);
  } else {
    Kokkos::parallel_reduce("kreco::ecal::classify", Range(exec, 0, count), ClassifyWaveform{inspection}, findings);
  }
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
