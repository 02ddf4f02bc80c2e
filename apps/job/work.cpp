#include "kreco/apps/job/work.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kreco/apps/commands/commit.hpp"
#include "kreco/apps/job/parts.hpp"
#include "kreco/apps/job/pieces.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::apps {
namespace {

/// A part of the output, and who makes it.
struct Assignment {
  static constexpr int nobody = -1;  ///< an earlier run has made it

  Piece piece;
  int rank = nobody;
};

Totals write_directly(const Work& work) {
  const Job& job = work.job;
  const auto output = io::create_dataset(job.output, job.maker);
  Totals totals;
  if (job.inputs.size() == 1 && job.events == EventRange()) {
    totals = run_pipeline(work.stage, *open_input(job.inputs[0], work.stage), *output, work.pipeline);
  } else {
    PieceRunner runner(job, work.stage, work.pipeline);
    runner.run(merge_pieces(index_events(job, work.stage), 1), *output);
    totals = runner.totals();
  }
  commit(*output, job.output, work.metadata);
  return totals;
}

/// As many parts for every rank: small ones, so that a failure loses little, but each worth its files.
std::size_t count_cuts(const Piece& all, const io::BatchSize& batch, std::size_t ranks) {
  constexpr std::size_t batches_a_part = 32;
  constexpr std::size_t most_parts_a_rank = 64;
  const std::size_t batches = batch.events ? all.events / *batch.events : all.leader.rows / batch.rows;
  return ranks * std::clamp<std::size_t>(batches / (ranks * batches_a_part), 1, most_parts_a_rank);
}

void refuse_sources_within(const io::Path& folder, const Job& job) {
  const io::Path outer = std::filesystem::weakly_canonical(folder);
  std::vector<io::Path> sources = job.inputs;
  if (!job.conditions.empty()) sources.push_back(job.conditions);
  for (const io::Path& source : sources) {
    if (std::ranges::mismatch(outer, std::filesystem::weakly_canonical(source)).in1 != outer.end()) continue;
    throw InputError(source.string() + ": this lies among the output's parts, which are removed. Move it away");
  }
}

std::vector<Assignment> plan_parts(const Work& work, PartFolder& folder, int ranks) {
  refuse_sources_within(folder.path(), work.job);
  folder.claim_output();
  const std::string identity = identity_of(work.job, work.metadata);
  std::size_t cuts = work.resume && folder.exists() ? folder.resume(identity) : 0;
  const std::vector<Piece> index = index_events(work.job, work.stage);
  if (cuts == 0) {
    cuts = count_cuts(sum_of(index), work.pipeline.batch_size, ranks);
    folder.begin(identity, cuts);
  }

  std::vector<Assignment> plan;
  std::vector<std::size_t> rows_by_rank(ranks);
  for (const Piece& piece : merge_pieces(index, cuts)) {
    int rank = Assignment::nobody;
    if (!folder.has_whole_part(plan.size())) {
      rank = static_cast<int>(std::ranges::min_element(rows_by_rank) - rows_by_rank.begin());
      rows_by_rank[rank] += piece.leader.rows;
    }
    plan.push_back({piece, rank});
  }
  return plan;
}

Totals over_ranks(const Totals& own, const Ranks& ranks) {
  Totals all;
  for (const auto& counts : ranks.gather(std::vector{own.events, own.items, own.batches})) {
    all.events += counts[0];
    all.items += counts[1];
    all.batches += counts[2];
  }
  for (const auto& seconds : ranks.gather(std::vector{own.compute_seconds, own.copy_seconds})) {
    if (seconds[0] < all.compute_seconds) continue;
    all.compute_seconds = seconds[0];
    all.copy_seconds = seconds[1];
  }
  return all;
}

WorkDone write_in_parts(const Work& work, PartFolder& folder, Ranks& ranks) {
  std::vector<Assignment> plan;
  ranks.together([&] {
    if (ranks.is_first()) plan = plan_parts(work, folder, ranks.size());
  });
  plan = ranks.gather(plan).front();
  ranks.together([&] {
    if (!folder.exists())
      throw InputError(folder.path().string() + ": all ranks must see this folder, and one does not");
  });

  // No rank waits for the others here, so one that fails ends them at once.
  PieceRunner runner(work.job, work.stage, work.pipeline);
  for (std::size_t number = 0; number < plan.size(); ++number) {
    if (plan[number].rank != ranks.rank()) continue;
    folder.write_part(number, work.metadata, [&](io::DatasetWriter& part) { runner.run({plan[number].piece}, part); });
  }

  WorkDone done{over_ranks(runner.totals(), ranks), runner.totals().compute_seconds, plan.size(),
                static_cast<std::size_t>(std::ranges::count(plan, Assignment::nobody, &Assignment::rank))};
  ranks.together([&] {
    if (!ranks.is_first()) return;
    done.totals.output_rows = folder.join(plan.size(), work.stage.outputs(), work.metadata);
    folder.remove();
  });
  return done;
}

}  // namespace

WorkDone carry_out(const Work& work, Ranks& ranks) {
  if (work.stage.needs_all_rows() || (ranks.size() == 1 && !work.resume)) {
    WorkDone done;
    ranks.together([&] {
      if (!ranks.is_first()) return;
      if (ranks.size() > 1) fmt::print(stderr, "warning: this result needs all rows at once, so one rank makes it\n");
      done.totals = write_directly(work);
      done.own_compute_seconds = done.totals.compute_seconds;
    });
    return done;
  }
  PartFolder folder(work.job.output, work.job.maker);
  try {
    return write_in_parts(work, folder, ranks);
  } catch (const Interrupted&) {
    throw std::runtime_error("interrupted; --resume goes on from the finished parts in " + folder.path().string());
  }
}

}  // namespace kreco::apps
