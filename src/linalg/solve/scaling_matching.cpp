// The scaling that comes from matching rows to columns.
#include <algorithm>
#include <numeric>
#include <utility>

#include "linalg/solve/scaling.h"
#include "runtime/threads.h"

namespace qt::linalg {
namespace {

// The scales that bring each row's largest entry to [1, 2). A row of zeros gets none.
std::vector<int> row_scales(Exponents exponents, const std::vector<int>& columns) {
  std::vector<int> scales = row_maxima(exponents, columns);
  for (int& scale : scales) scale = scale < kNoExponent / 2 ? 0 : -scale;
  return scales;
}

// The Hungarian method: the scales are the dual variables of the assignment of rows to columns
// with the largest sum of exponents.
class Matching {
 public:
  explicit Matching(Exponents exponents)
      : exponents_(exponents), scaling_(exponents.rows), owner_(exponents.rows, kNone) {
    scaling_.rows = row_scales(exponents, std::vector<int>(exponents.rows));
    scaling_.columns = row_scales(exponents.transposed(), scaling_.rows);
  }

  // Finds the shortest augmenting path by Dijkstra's method.
  bool assign(int64_t start) {
    const int64_t n = exponents_.rows;
    std::vector<int> distance(n, kUnreachable);
    std::vector<int64_t> previous(n, kNone);
    std::vector<uint8_t> reached(n, 0);
    int64_t column = kNone;
    do {
      const int64_t row = column == kNone ? start : owner_[column];
      const int so_far = column == kNone ? 0 : distance[column];
      int64_t nearest = kNone;
      for (int64_t j = 0; j < n; ++j) {
        if (reached[j] != 0) continue;
        const int through = so_far + slack(row, j);
        if (through < distance[j]) {
          distance[j] = through;
          previous[j] = column;
        }
        const bool ends_sooner =
            nearest != kNone && distance[j] == distance[nearest] && owner_[j] == kNone && owner_[nearest] != kNone;
        if (nearest == kNone || distance[j] < distance[nearest] || ends_sooner) nearest = j;
      }
      if (distance[nearest] == kUnreachable) return false;
      column = nearest;
      reached[column] = 1;
    } while (owner_[column] != kNone);

    scaling_.rows[start] += distance[column];
    for (int64_t j = 0; j < n; ++j) {
      if (reached[j] == 0 || j == column) continue;
      scaling_.rows[owner_[j]] += distance[column] - distance[j];
      scaling_.columns[j] -= distance[column] - distance[j];
    }
    for (; column != kNone; column = previous[column])
      owner_[column] = previous[column] == kNone ? start : owner_[previous[column]];
    return true;
  }

  // Once every row is assigned.
  Scaling arranged() {
    scaling_.column_order.clear();
    for (const Columns& block : irreducible_blocks()) {
      centre(block);
      // Its entries in the rows of earlier blocks must stay under 2.
      int excess = 0;
      for (const int64_t earlier : scaling_.column_order) {
        for (const int64_t j : block) excess = std::max(excess, -slack(owner_[earlier], j));
      }
      for (const int64_t j : block) shift(j, -excess);
      scaling_.column_order.insert(scaling_.column_order.end(), block.begin(), block.end());
    }
    for (int64_t i = 0; i < exponents_.rows; ++i) scaling_.row_order[i] = owner_[scaling_.column_order[i]];
    return scaling_;
  }

 private:
  using Columns = std::vector<int64_t>;
  static constexpr int64_t kNone = -1;
  static constexpr int kUnreachable = -kNoExponent / 2;

  // How many binades a scaled entry is under 1.
  int slack(int64_t row, int64_t column) const {
    return -(exponents_(row, column) + scaling_.rows[row] + scaling_.columns[column]);
  }

  // Leaves the assigned entry as it is.
  void shift(int64_t column, int power) {
    scaling_.columns[column] += power;
    scaling_.rows[owner_[column]] -= power;
  }

  // A column leads to those in which its row has an entry. This lists the unseen ones that `root`
  // leads to, or that lead to it, each after all that it reaches.
  void search(int64_t root, bool backward, std::vector<uint8_t>& seen, Columns& finished) const {
    if (std::exchange(seen[root], 1) != 0) return;
    for (std::vector<std::pair<int64_t, int64_t>> path = {{root, 0}}; !path.empty();) {
      const int64_t from = path.back().first;
      const int64_t to = path.back().second++;
      if (to == exponents_.rows) {
        finished.push_back(from);
        path.pop_back();
      } else if (seen[to] == 0 &&
                 (backward ? exponents_(owner_[to], from) : exponents_(owner_[from], to)) != kNoExponent) {
        seen[to] = 1;
        path.emplace_back(to, 0);
      }
    }
  }

  // Kosaraju's strong components. Each leads only to later ones.
  std::vector<Columns> irreducible_blocks() const {
    std::vector<uint8_t> seen(exponents_.rows, 0);
    Columns finished;
    for (int64_t j = 0; j < exponents_.rows; ++j) search(j, false, seen, finished);
    std::fill(seen.begin(), seen.end(), 0);
    std::vector<Columns> blocks;
    for (auto root = finished.rbegin(); root != finished.rend(); ++root) {
      if (seen[*root] != 0) continue;
      search(*root, true, seen, blocks.emplace_back());
      std::sort(blocks.back().begin(), blocks.back().end());
    }
    return blocks;
  }

  // From or to the block's first column, with slack as the length of a step.
  std::vector<int> path_lengths(const Columns& block, bool backward) const {
    std::vector<int> distance(block.size(), kUnreachable);
    std::vector<size_t> open(block.size());
    std::iota(open.begin(), open.end(), 0);
    distance[0] = 0;
    while (!open.empty()) {
      std::iter_swap(open.end() - 1, std::min_element(open.begin(), open.end(),
                                                      [&](size_t a, size_t b) { return distance[a] < distance[b]; }));
      const size_t from = open.back();
      open.pop_back();
      for (const size_t to : open) {
        const int step = backward ? slack(owner_[block[to]], block[from]) : slack(owner_[block[from]], block[to]);
        distance[to] = std::min(distance[to], distance[from] + step);
      }
    }
    return distance;
  }

  // Many scalings fit one assignment, and assign() ends at an extreme one, where entries tie with
  // the assigned ones and upset the pivoting. The shortest paths from a column, and to it, give two
  // opposite extremes. Their mean is the same however the block was scaled to begin with.
  void centre(const Columns& block) {
    const std::vector<int> outward = path_lengths(block, false);
    const std::vector<int> inward = path_lengths(block, true);
    for (size_t i = 0; i < block.size(); ++i) shift(block[i], (outward[i] - inward[i]) >> 1);
  }

  Exponents exponents_;
  Scaling scaling_;
  std::vector<int64_t> owner_;  // The row assigned to each column.
};

}  // namespace

std::optional<Scaling> matching_scaling(Exponents exponents) {
  Matching matching(exponents);
  for (int64_t row = 0; row < exponents.rows; ++row) {
    check_interrupt();
    if (!matching.assign(row)) return std::nullopt;
  }
  return matching.arranged();
}

}  // namespace qt::linalg
