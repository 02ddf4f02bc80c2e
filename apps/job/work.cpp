#include "kreco/apps/job/work.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kreco/apps/commands/commit.hpp"
#include "kreco/apps/job/event_list.hpp"
#include "kreco/apps/job/index.hpp"
#include "kreco/apps/job/parts.hpp"
#include "kreco/core/pipeline/region.hpp"

namespace kreco::apps {
namespace {

/// A part of the output, and who makes it.
struct Assignment {
  static constexpr int nobody = -1;  ///< an earlier run has made it

  Piece piece;
  int rank = nobody;
};

void stream_piece(const Work& work, const Piece& piece, Pipeline& pipeline, io::DatasetWriter& output) {
  pipeline.stream(piece.branch, *open_input(work.job.inputs[piece.input], work.chain), piece.spans, output);
}

Totals write_directly(const Work& work) {
  const Job& job = work.job;
  const auto output = io::create_dataset(job.output, job.maker);
  const std::optional<io::Schema> event_list = find_event_list(job, work.chain);
  Pipeline pipeline(work.chain, work.pipeline);
  if (job.inputs.size() == 1 && job.events == EventRange()) {
    pipeline.run(*open_input(job.inputs[0], work.chain), *output);
  } else {
    for (const Piece& piece : merge_pieces(index_events(job, work.chain), 1))
      stream_piece(work, piece, pipeline, *output);
    pipeline.finish(*output);
  }
  const ProfilingRegion region("write");
  if (event_list) copy_event_list(work.job, work.chain, *event_list, *output);
  commit(*output, job.output, work.metadata);
  return pipeline.totals();
}

/// As many parts for every rank: small ones, so that a failure loses little, but each worth its files.
std::size_t count_cuts(const Piece& all, const io::BatchSize& batch, std::size_t ranks) {
  constexpr std::size_t batches_a_part = 32;
  constexpr std::size_t most_parts_a_rank = 64;
  const std::size_t batches = batch.events ? all.events / *batch.events : all.rows() / batch.rows;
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

/// Each count's `rows` and `out_of` so far, link after link.
PartFolder::Numbers counts_so_far(const Chain& chain) {
  PartFolder::Numbers numbers;
  for (const Chain::Link& link : chain.links()) {
    for (const Count& count : link.stage->summary().counts) numbers.insert(numbers.end(), {count.rows, count.out_of});
  }
  return numbers;
}

/// `earlier` gains the counts of the parts that an earlier run has made.
std::vector<Assignment> plan_parts(const Work& work, PartFolder& folder, int ranks, PartFolder::Numbers& earlier) {
  refuse_sources_within(folder.path(), work.job);
  folder.claim_output(work.chain.outputs());
  const std::string identity = identity_of(work.job, work.metadata);
  std::size_t cuts = work.resume && folder.exists() ? folder.resume(identity) : 0;
  const std::vector<Piece> index = index_events(work.job, work.chain);
  if (cuts == 0) {
    cuts = count_cuts(sum_of(index), work.pipeline.batch_size, ranks);
    folder.begin(identity, cuts);
  }

  std::vector<Assignment> plan;
  std::vector<std::size_t> rows_by_rank(ranks);
  for (const Piece& piece : merge_pieces(index, cuts)) {
    int rank = Assignment::nobody;
    if (const auto counts = folder.numbers_of_whole_part(plan.size()); counts && counts->size() == earlier.size()) {
      std::ranges::transform(earlier, *counts, earlier.begin(), std::plus());
    } else {
      rank = static_cast<int>(std::ranges::min_element(rows_by_rank) - rows_by_rank.begin());
      rows_by_rank[rank] += piece.rows();
    }
    plan.push_back({piece, rank});
  }
  return plan;
}

void write_part(const Work& work, std::size_t number, const Piece& piece, Pipeline& pipeline,
                const PartFolder& folder) {
  folder.write_part(number, work.metadata, [&](io::DatasetWriter& part) {
    PartFolder::Numbers counts = counts_so_far(work.chain);
    stream_piece(work, piece, pipeline, part);
    std::ranges::transform(counts_so_far(work.chain), counts, counts.begin(), std::minus());
    return counts;
  });
}

template <class T>
T sum_over_ranks(T own, const Ranks& ranks) {
  T sum = 0;
  for (const std::vector<T>& value : ranks.gather(std::vector{own})) sum += value[0];
  return sum;
}

Totals over_ranks(const Totals& own, const Ranks& ranks) {
  std::vector<double> own_seconds{own.compute_seconds, own.copy_seconds};
  for (const Totals::App& app : own.apps) own_seconds.push_back(app.compute_seconds);
  const std::vector<double> slowest = std::ranges::max(ranks.gather(own_seconds));
  Totals all{.events = sum_over_ranks(own.events, ranks),
             .batches = sum_over_ranks(own.batches, ranks),
             .compute_seconds = slowest[0],
             .copy_seconds = slowest[1]};
  for (const Totals::App& app : own.apps)
    all.apps.push_back({sum_over_ranks(app.items, ranks), slowest[2 + all.apps.size()]});
  return all;
}

/// A doubt may be about the conditions, which every rank has, so those stay the first rank's.
std::vector<std::vector<Count>> counts_over_ranks(const Chain& chain, const Ranks& ranks) {
  std::vector<std::vector<Count>> counts;
  for (const Chain::Link& link : chain.links()) {
    for (Count& count : counts.emplace_back(link.stage->summary().counts)) {
      if (count.name.empty()) continue;
      count.rows = sum_over_ranks(count.rows, ranks);
      count.out_of = sum_over_ranks(count.out_of, ranks);
    }
  }
  return counts;
}

WorkDone write_in_parts(const Work& work, PartFolder& folder, Ranks& ranks) {
  std::vector<Assignment> plan;
  PartFolder::Numbers earlier(counts_so_far(work.chain).size());
  std::optional<io::Schema> event_list;
  ranks.together([&] {
    if (!ranks.is_first()) return;
    event_list = find_event_list(work.job, work.chain);
    plan = plan_parts(work, folder, ranks.size(), earlier);
  });
  plan = ranks.gather(plan).front();
  ranks.together([&] {
    if (!folder.exists())
      throw InputError(folder.path().string() + ": all ranks must see this folder, and one does not");
  });

  // No rank waits for the others here, so one that fails ends them at once. After a wide id, all start again.
  Pipeline pipeline(work.chain, work.pipeline);
  std::exception_ptr wide_id;
  try {
    for (std::size_t number = 0; number < plan.size(); ++number) {
      if (plan[number].rank == ranks.rank()) write_part(work, number, plan[number].piece, pipeline, folder);
    }
  } catch (const io::WideIdError&) {
    wide_id = std::current_exception();
  }
  ranks.together([&] {
    if (wide_id) std::rethrow_exception(wide_id);
  });

  WorkDone done{over_ranks(pipeline.totals(), ranks), pipeline.totals(), plan.size(),
                static_cast<std::size_t>(std::ranges::count(plan, Assignment::nobody, &Assignment::rank)),
                counts_over_ranks(work.chain, ranks)};
  for (auto number = earlier.begin(); std::vector<Count> & counts : done.counts) {
    for (Count& count : counts) {
      count.rows += *number++;
      count.out_of += *number++;
    }
  }
  ranks.together([&] {
    if (!ranks.is_first()) return;
    const ProfilingRegion region("write");
    if (event_list) copy_event_list(work.job, work.chain, *event_list, folder.output());
    done.totals.output_rows = folder.join(plan.size(), work.chain.outputs(), work.metadata);
    folder.remove();
  });
  return done;
}

}  // namespace

WorkDone carry_out(const Work& work, Ranks& ranks) {
  if (work.chain.needs_all_rows() || (ranks.size() == 1 && !work.resume)) {
    WorkDone done;
    ranks.together([&] {
      if (!ranks.is_first()) return;
      if (ranks.size() > 1) fmt::print(stderr, "warning: this result needs all rows at once, so one rank makes it\n");
      done.totals = write_directly(work);
      done.own = done.totals;
      done.counts = counts_over_ranks(work.chain, Ranks());
    });
    return done;
  }
  PartFolder folder(work.job.output, work.job.maker);
  return write_in_parts(work, folder, ranks);
}

}  // namespace kreco::apps
