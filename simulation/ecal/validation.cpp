// The ECAL's energies and times against the truth, in bands of true energy.

#include <algorithm>
#include <limits>
#include <map>

#include <fmt/format.h>

#include "kreco/core/io/events/record_cursor.hpp"
#include "kreco/simulation/ecal/simulation.hpp"
#include "kreco/simulation/match_table.hpp"
#include "kreco/simulation/moments.hpp"

namespace kreco::simulation {
namespace {

struct RecHit {
  std::uint64_t event;
  std::uint32_t channel;
  float energy;
  float time;
  float time_error;
};

struct TrueFrameRow {
  std::uint32_t channel = 0;
  float energy = 0.0f;
  float time = 0.0f;
  int matched = 0;
  float energy_residual = no_value;
  float time_residual = no_value;
};

io::RecordLayout<TrueFrameRow> true_frame_rows_layout() {
  return io::RecordLayout<TrueFrameRow>("rechits_true")
      .column("channel", &TrueFrameRow::channel)
      .column("energy", &TrueFrameRow::energy)
      .column("time", &TrueFrameRow::time)
      .column("matched", &TrueFrameRow::matched)
      .column("energy_residual", &TrueFrameRow::energy_residual)
      .column("time_residual", &TrueFrameRow::time_residual);
}

struct Band {
  const char* key;
  const char* label;
  float below;    ///< GeV
  bool relative;  ///< whether energy errors are fractions
  Moments energy{};
  Moments time{};
};

using Bands = std::array<Band, 5>;

void add(Bands& bands, TrueFrameRow& truth, const RecHit& hit) {
  Band& band = *std::find_if(bands.begin(), bands.end() - 1, [&](const Band& one) { return truth.energy < one.below; });
  truth.matched = 1;
  truth.energy_residual = hit.energy - truth.energy;
  band.energy.add(truth.energy_residual / (band.relative ? truth.energy : 1.0f));
  if (hit.time_error >= 0 && truth.energy > 0) {
    truth.time_residual = hit.time - truth.time;
    band.time.add(truth.time_residual);
  }
}

Validation summarise(const Bands& bands) {
  constexpr auto row = "  {:<17}{:>9}{:>25}{:>22}\n";
  Validation validation{"energy and time of the triggered crossing\n" +
                            fmt::format(row, "true energy (GeV)", "frames", "energy: bias, rms", "time: bias, rms"),
                        {}};
  for (const Band& band : bands) {
    validation.text += fmt::format(row, band.label, band.energy.count(),
                                   band.relative ? band.energy.text(100, "%  ") : band.energy.text(1000, "MeV"),
                                   band.time.text(1, "ns"));
    const auto figure = [&](const char* name, double value) {
      validation.figures.emplace_back(fmt::format("{}_{}", band.key, name), value);
    };
    figure("frames", band.energy.count());
    figure("energy_bias", band.energy.mean());
    figure("energy_rms", band.energy.rms());
    figure("time_bias", band.time.mean());
    figure("time_rms", band.time.rms());
  }
  return validation;
}

}  // namespace

Validation validate_ecal(const io::DatasetReader& truth, const io::DatasetReader& result, io::DatasetWriter* matches) {
  io::RecordCursor frames(truth, ecal_truth_layout());
  io::RecordCursor hits(result, io::RecordLayout<RecHit>("rechits")
                                    .column("event", &RecHit::event)
                                    .column("channel", &RecHit::channel)
                                    .column("energy", &RecHit::energy)
                                    .column("time", &RecHit::time)
                                    .column("time_error", &RecHit::time_error));
  Bands bands{{{"empty", "0", std::numeric_limits<float>::min(), false},
               {"faint", "0 to 0.2", 0.2f, false},
               {"low", "0.2 to 2", 2.0f, false},
               {"medium", "2 to 10", 10.0f, true},
               {"high", "above 10", std::numeric_limits<float>::infinity(), true}}};
  MatchTable table(matches, true_frame_rows_layout());
  std::size_t unmatched = 0;
  while (const auto event = frames.peek()) {
    // Frames that repeat a channel are matched in order.
    std::multimap<std::uint32_t, std::size_t> by_channel;
    std::vector<TrueFrameRow> rows;
    for (const SimulatedFrame& frame : frames.take(*event)) {
      by_channel.emplace(frame.channel, rows.size());
      rows.push_back({frame.channel, frame.energy, frame.time});
    }
    for (const RecHit& hit : hits.take(*event)) {
      const auto match = by_channel.lower_bound(hit.channel);
      if (match == by_channel.end() || match->first != hit.channel) {
        throw InputError(fmt::format("{}: channel {} of {} has no truth, so this is not the result of that input",
                                     result.location("rechits"), hit.channel, event->text()));
      }
      add(bands, rows[match->second], hit);
      by_channel.erase(match);
    }
    unmatched += by_channel.size();
    table.add(*event, rows);
  }
  hits.expect_end(truth.location("truth"));
  table.flush();
  Validation validation = summarise(bands);
  validation.figures.emplace_back("frames_without_rechit", unmatched);
  if (unmatched > 0) {
    validation.text += fmt::format("  {} more frames have no rechit: masked, skipped or missing\n", unmatched);
  }
  return validation;
}

}  // namespace kreco::simulation
