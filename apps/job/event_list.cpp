#include "kreco/apps/job/event_list.hpp"

#include <algorithm>

#include "kreco/core/io/events/event_columns.hpp"
#include "kreco/core/io/events/event_reader.hpp"

namespace kreco::apps {
namespace {

/// Nothing if the table is something else than a list: no app needs it, so it must not stop the run.
std::optional<io::Table> list_in(const io::DatasetReader& input, const io::Schema& schema) {
  const auto is_there = [&](const io::Field& field) { return input.width_of(schema.name, field.name) == 1; };
  if (!std::ranges::all_of(schema.fields, is_there)) return std::nullopt;
  try {
    io::Table list = input.read_all(schema);
    io::SeenEvents seen;
    for (std::size_t row = 0; row < list.rows(); ++row) {
      if (!seen.insert(io::event_at(list, row))) return std::nullopt;
    }
    return list;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<io::Table> read_event_list(const Job& job, const Chain& chain) {
  if (job.events != EventRange() || !chain.has_events()) return std::nullopt;
  io::Schema schema{"events", {}};
  std::ranges::copy_if(chain.inputs(0)[0].fields, std::back_inserter(schema.fields), io::numbers_events);
  io::Table all(schema);
  io::SeenEvents seen;
  for (std::size_t number = 0; number < job.inputs.size(); ++number) {
    const auto input = open_input(job, number, chain);
    const std::optional<io::Table> list = list_in(*input, schema);
    if (!list) return std::nullopt;
    for (std::size_t row = 0; row < list->rows(); ++row) {
      io::require_new_event(seen, io::event_at(*list, row), input->location(schema.name), row);
    }
    all.append(*list, 0, list->rows());
  }
  return all;
}

void write_event_list(const std::optional<io::Table>& list, io::DatasetWriter& output) {
  if (list && !output.belongs_to_another(list->schema().name)) output.append(*list);
}

}  // namespace kreco::apps
