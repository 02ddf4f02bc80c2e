#include "kreco/apps/mpi/ranks.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <thread>

#include <unistd.h>
#ifdef KRECO_MPI
#include <mpi.h>
#endif

#include "kreco/apps/mpi/launcher.hpp"
#include "kreco/apps/mpi/processors.hpp"
#include "kreco/core/errors.hpp"
#include "kreco/core/io/output/interrupt.hpp"

namespace kreco::apps {

#ifdef KRECO_MPI

bool mpi_is_built() { return true; }

void Ranks::start() {
  if (!launcher_offers_mpi()) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  started_ = true;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  divide_processors();
}

void Ranks::stop(int status) const {
  if (!started_) return;
  std::fflush(nullptr);
  if (status != 0 && size_ > 1 && !failed_together_) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}

std::vector<std::string> Ranks::gather_bytes(const std::string& bytes) const {
  if (size_ == 1) return {bytes};
  const auto own_size = static_cast<int>(bytes.size());
  std::vector<int> sizes(size_);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(&own_size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD, &request);
  // A blocking call would spin on a processor that a working rank may need.
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
    stop_if_interrupted();
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  std::vector<int> starts(size_);
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
  std::string joined(starts.back() + sizes.back(), '\0');
  MPI_Allgatherv(bytes.data(), own_size, MPI_CHAR, joined.data(), sizes.data(), starts.data(), MPI_CHAR,
                 MPI_COMM_WORLD);
  std::vector<std::string> all(size_);
  for (int rank = 0; rank < size_; ++rank) all[rank] = joined.substr(starts[rank], sizes[rank]);
  return all;
}

#else

bool mpi_is_built() { return false; }

void Ranks::start() {}

void Ranks::stop(int /*status*/) const {}

std::vector<std::string> Ranks::gather_bytes(const std::string& bytes) const { return {bytes}; }

#endif

void Ranks::divide_processors() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::vector<std::string> hosts = gather_bytes(host.data());
  const std::vector<int> own = allowed_processors();
  const std::vector<std::vector<int>> all = gather(own);
  int ranks_on_own = 0;
  for (int rank = 0; rank < size_; ++rank) {
    if (hosts[rank] == hosts[rank_] && std::ranges::find_first_of(own, all[rank]) != own.end()) ++ranks_on_own;
  }
  if (ranks_on_own > 1) threads_per_rank_ = std::max(1, static_cast<int>(own.size()) / ranks_on_own);
}

void Ranks::part_unless_agreed(const std::string& text) {
  if (std::ranges::count(gather_bytes(text), text) == size_) return;
  rank_ = 0;
  size_ = 1;
}

void Ranks::together(const std::function<void()>& step) {
  enum class Outcome : std::uint8_t { done, bad_input, failed };
  Outcome outcome = Outcome::done;
  io::IdWidths wanted;
  std::exception_ptr error;
  failed_together_ = false;
  try {
    step();
  } catch (const io::WideIdError& wide) {
    outcome = Outcome::bad_input;
    wanted = wide.widths;
    error = std::current_exception();
  } catch (const InputError&) {
    outcome = Outcome::bad_input;
    error = std::current_exception();
  } catch (const Interrupted&) {
    throw;  // The others may be gone.
  } catch (...) {
    outcome = Outcome::failed;
    error = std::current_exception();
  }
  const std::vector<std::vector<Outcome>> outcomes = gather(std::vector{outcome});
  for (int rank = 0; rank < size_; ++rank) {
    if (outcomes[rank][0] == Outcome::done) continue;
    failed_together_ = true;
    wanted = gather(std::vector{wanted})[rank][0];
    if (rank == rank_) std::rethrow_exception(error);
    throw FailedElsewhere(outcomes[rank][0] == Outcome::bad_input, wanted);
  }
}

}  // namespace kreco::apps
