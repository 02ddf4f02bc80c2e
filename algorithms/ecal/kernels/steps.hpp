#pragma once

// The reconstruction's steps, in order. Each has a source file of its name.

#include "kreco/ecal/kernels/tiles.hpp"

namespace kreco::ecal {

/// Checks the digis, finds their crystals and fills `frames`. Returns the number of unknown channels.
int classify(const Exec& exec, const Parameters& parameters, const Batch& batch);

/// Lists the frames that get a rechit, and returns their number.
int list_kept_frames(const Exec& exec, const View<const Frame*>& frames, const View<int*>& kept);

/// Fills `bx_amplitude` and `chi2` of the frames in State::fit, or marks them as failed.
void multifit(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const Batch& batch);

/// The same for any frame and shape. Under the template, it gives a time grade to the frames that it could time, and
/// leaves their times as ratio_time() does.
void any_multifit(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const AnyFit& plan,
                  const Batch& batch);

/// For frames with a time grade, leaves the peak's delay and its error, in samples, in `time` and `time_error`.
void ratio_time(const Exec& exec, TeamKernel& kernel, const Parameters& parameters, const Batch& batch);

/// Completes every rechit.
void calibrate(const Exec& exec, const Parameters& parameters, const TimeBiasTable& time_bias, const Batch& batch);

}  // namespace kreco::ecal
