#include "kreco/apps/job/event_list.hpp"

#include <algorithm>

#include "kreco/core/io/events/event_columns.hpp"
#include "kreco/core/io/events/event_reader.hpp"
#include "kreco/core/io/parts.hpp"

namespace kreco::apps {
namespace {

/// The table may be something else. No app needs it, so it must not stop the run.
bool is_list(const io::DatasetReader& input, const io::Schema& schema) {
  const auto is_there = [&](const io::Field& field) { return input.width_of(schema.name, field.name) == 1; };
  if (!std::ranges::all_of(schema.fields, is_there)) return false;
  io::SeenEvents seen;
  bool are_distinct = true;
  try {
    io::for_each_part(input, schema, [&](const io::Table& part, std::size_t /*first_row*/) {
      for (std::size_t row = 0; row < part.rows() && are_distinct; ++row) {
        are_distinct = seen.insert(io::event_at(part, row));
      }
    });
  } catch (const InputError&) {
    return false;
  }
  return are_distinct;
}

}  // namespace

std::optional<io::Schema> find_event_list(const Job& job, const Chain& chain) {
  if (job.events != EventRange() || !chain.has_events()) return std::nullopt;
  io::Schema schema{"events", {}};
  std::ranges::copy_if(chain.inputs(0)[0].fields, std::back_inserter(schema.fields), io::numbers_events);
  io::SeenEvents seen;
  for (std::size_t number = 0; number < job.inputs.size(); ++number) {
    const auto input = open_input(job, number, chain);
    if (!is_list(*input, schema)) return std::nullopt;
    if (job.inputs.size() == 1) break;
    const std::string location = input->location(schema.name);
    io::for_each_part(*input, schema, [&](const io::Table& part, std::size_t first_row) {
      for (std::size_t row = 0; row < part.rows(); ++row) {
        io::require_new_event(seen, io::event_at(part, row), location, first_row + row);
      }
    });
  }
  return schema;
}

void copy_event_list(const Job& job, const Chain& chain, const io::Schema& list, io::DatasetWriter& output) {
  if (output.belongs_to_another(list.name)) return;
  output.append(io::Table(list));
  for (std::size_t number = 0; number < job.inputs.size(); ++number) {
    io::for_each_part(*open_input(job, number, chain), list,
                      [&](const io::Table& part, std::size_t /*first_row*/) { output.append(part); });
  }
}

}  // namespace kreco::apps
