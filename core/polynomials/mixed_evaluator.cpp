#include "kreco/core/polynomials/mixed_evaluator.hpp"

#include <algorithm>

#include "kreco/core/errors.hpp"
#include "kreco/core/teams/segments.hpp"

namespace kreco::polynomials {
namespace {

using Ids = View<const std::uint32_t*>;

using IdRange = Kokkos::MinMaxScalar<std::uint32_t>;

IdRange range_of(const Exec& exec, const Ids& ids) {
  // A host vectorises the loop over a block.
  constexpr int block = takes_device_routes ? 1 : 4096;
  IdRange range{};
  Kokkos::parallel_reduce(
      "kreco::polynomials::id_range", Range(exec, 0, divide_up(ids.extent_int(0), block)),
      KOKKOS_LAMBDA(int number, IdRange& so_far) {
        const std::uint32_t* const own = ids.data() + number * block;
        const int count = min(block, ids.extent_int(0) - number * block);
        std::uint32_t least = so_far.min_val;
        std::uint32_t most = so_far.max_val;
        for (int k = 0; k < count; ++k) {
          least = own[k] < least ? own[k] : least;
          most = own[k] > most ? own[k] : most;
        }
        so_far = {least, most};
      },
      Kokkos::MinMax<std::uint32_t>(range));
  return range;
}

/// Counts each polynomial's points, and returns the first row that cannot be evaluated, if any.
template <class Real>
int count_points(const Exec& exec, const Ids& ids, const IdIndex& index,
                 const View<const Polynomial<Real>*>& polynomials, int width, const View<int*>& counts) {
  Kokkos::deep_copy(exec, counts, 0);
  int first_bad = 0;
  Kokkos::parallel_reduce(
      "kreco::polynomials::count_points", Range(exec, 0, ids.extent_int(0)),
      KOKKOS_LAMBDA(int row, int& first) {
        const int place = index.find(ids(row));
        if (place == IdIndex::absent || polynomials(place).shape.dim > width) {
          first = min(first, row);
        } else {
          Kokkos::atomic_inc(&counts(place));
        }
      },
      Kokkos::Min<int>(first_bad));
  return first_bad;
}

/// Lists the rows polynomial by polynomial, and turns the counts into the ends of the lists.
/// The order within a list varies, and decides nothing.
void list_rows(const Exec& exec, const Ids& ids, const IdIndex& index, const View<int*>& counts,
               const View<int*>& rows) {
  counts_to_offsets(exec, "kreco::polynomials::place_lists", counts);
  Kokkos::parallel_for(
      "kreco::polynomials::list_rows", Range(exec, 0, ids.extent_int(0)),
      KOKKOS_LAMBDA(int row) { rows(Kokkos::atomic_fetch_add(&counts(index.find(ids(row))), 1)) = row; });
}

}  // namespace

template <class Real>
MixedEvaluator<Real>::MixedEvaluator(std::span<const std::uint32_t> ids, const PolynomialSet<Real>& set)
    : ids_(ids.begin(), ids.end()), index_("kreco::polynomials::index", ids), set_(set), ends_(ids.size()) {
  if (std::ssize(ids) != set.size()) throw InputError("each polynomial needs one id");
}

template <class Real>
void MixedEvaluator<Real>::run(const Exec& exec, const Ids& ids, const Points<Real>& points,
                               const View<Real*>& values) {
  if (ids.size() != points.extent(0)) throw InputError("points: polynomial and x differ in their number of rows");
  if (ids.extent(0) == 0) return;
  const int width = points.extent_int(1);
  if (const IdRange range = range_of(exec, ids); range.min_val == range.max_val) {
    const int place = std::ranges::find(ids_, range.min_val) - ids_.begin();
    if (place == set_.size() || set_[place].shape.dim > width) refuse_row(exec, ids, 0, width);
    evaluate(exec, set_[place], points, values);
    return;
  }

  const View<int*> cursors = cursors_.take(exec, ends_.size() + 1);
  const View<int*> rows = rows_.take(exec, ids.size());
  const int first_bad = count_points(exec, ids, index_, set_.on_device(), width, cursors);
  if (first_bad < ids.extent_int(0)) refuse_row(exec, ids, first_bad, width);
  list_rows(exec, ids, index_, cursors, rows);
  Kokkos::deep_copy(exec, HostView<int>(ends_.data(), ends_.size()), View<const int*>(cursors.data(), ends_.size()));
  exec.fence("kreco::polynomials::lists");
  for (int place = 0, begin = 0; place < set_.size(); begin = ends_[place++]) {
    if (ends_[place] == begin) continue;
    evaluate(exec, set_[place], points, values, View<const int*>(rows.data() + begin, ends_[place] - begin));
  }
}

template <class Real>
void MixedEvaluator<Real>::refuse_row(const Exec& exec, const Ids& ids, int row, int width) const {
  const std::uint32_t id = read_back(exec, ids.data() + row);
  const int place = std::ranges::find(ids_, id) - ids_.begin();
  if (place == set_.size()) throw unknown_polynomial("points", row, id);
  throw narrow_point(row, id, set_[place].shape.dim, width);
}

template class MixedEvaluator<float>;
template class MixedEvaluator<double>;

}  // namespace kreco::polynomials
