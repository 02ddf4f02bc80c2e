#include <fmt/format.h>

#include "kreco/apps/commands.hpp"
#include "kreco/apps/commands/commit.hpp"
#include "kreco/apps/progress.hpp"
#include "kreco/core/io/staging.hpp"
#include "kreco/core/machine.hpp"
#include "kreco/core/pipeline/interrupt.hpp"

namespace kreco::apps {

void convert(const io::Path& input, const io::Path& output) {
  io::refuse_overwrite(output, input, "input");
  const auto source = io::open_dataset(input);
  const std::vector<std::string> names = source->tables();
  if (names.empty()) throw InputError(input.string() + ": there are no tables in it");

  catch_interrupts();
  const auto copy = io::create_dataset(output);
  std::size_t rows = 0;
  for (const std::string& name : names) {
    ProgressLine progress;
    io::Table table(source->describe(usual_schema(name)));
    const auto reader = source->open(table.schema());
    do {
      stop_if_interrupted();
      table.resize(0);
      rows += reader->read(table, table.schema().rows_per_step());
      copy->append(table);
      progress.show(count_of(rows, "row"));
    } while (table.rows() > 0);
  }
  commit(*copy, output, source->metadata().value_or(io::Metadata{version(), "host", ""}));
  fmt::print("Copied {} ({}) to {}\n", count_of(names.size(), "table"), count_of(rows, "row"), output.string());
}

}  // namespace kreco::apps
