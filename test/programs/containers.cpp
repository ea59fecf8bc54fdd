// Nests over standard containers, with sizes that match and sizes that do not.
// FORCED-REMARK-NOT: not optimized
// FAST-VERSION: forced in swaps_vectors swaps_up_to_size reads_after_swap copies_back
// FAST-VERSION: forced in shortest_paths checked_columns whole_rows swaps_tables
#include "../hazards/check.h"
#include <algorithm>
#include <stdexcept>
#include <vector>

using Row = std::vector<unsigned>;
using Table = std::vector<Row>;

KERNEL void swaps_vectors(int n, Row &now, Row &next) {
  for (int t = 0; t < n + 2; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = now[i - 1] * 3 + now[i + 1];
    std::swap(now, next);
  }
}
KERNEL void swaps_up_to_size(int n, Row &now, Row &next) {
  for (int t = 0; t < n + 2; t++) {
    for (size_t i = 0; i < now.size(); i++)
      next.at(i) += now[i] * 3;
    now.swap(next);
  }
}
KERNEL void reads_after_swap(int n, Row &now, Row &next) {
  for (int t = 0; t < n + 2; t++) {
    now.swap(next);
    for (int i = 1; i < n; i++)
      next[i] += now[i - 1];
  }
}
KERNEL void copies_back(int n, Row &now, Row &next) {
  for (int t = 0; t < n + 2; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = now[i - 1] * 3 + now[i + 1];
    std::copy(next.begin(), next.end(), now.begin());
  }
}
KERNEL void shortest_paths(Table &d) {
  for (size_t k = 0; k < d.size(); k++)
    for (size_t i = 0; i < d.size(); i++)
      for (size_t j = 0; j < d.size(); j++)
        if (d[i][k] % 4 != 0)
          d[i][j] = std::min(d[i][j], d[i][k] + d[k][j]);
}
KERNEL void checked_columns(Table &d) {
  for (size_t j = 0; j < d.at(0).size(); j++)
    for (size_t i = 1; i < d.size(); i++)
      d.at(i).at(j) += d.at(i - 1).at(j);
}
KERNEL void whole_rows(Table &d) {
  unsigned count = 0;
  for (Row &row : d)
    for (unsigned &element : row)
      element += count++;
}
KERNEL void swaps_tables(int steps, Table &now, Table &next) {
  for (int t = 0; t < steps; t++) {
    for (size_t i = 0; i < now.size(); i++)
      for (size_t j = 1; j < now[i].size(); j++)
        next[i][j] += now[i][j - 1] * 3;
    now.swap(next);
  }
}

HELPER Row random_row(long n) {
  Row row(n);
  std::generate(row.begin(), row.end(), next_random);
  return row;
}
HELPER void try_rows(void (*kernel)(int, Row &, Row &), long n, long more, bool is_same) {
  Row a = random_row(n + more), b = random_row(n);
  try {
    kernel(n, a, is_same ? a : b);
  } catch (const std::out_of_range &) {
    mix_int(1);
  }
  mix(a.data(), 4 * a.size()), mix(b.data(), 4 * b.size());
}
HELPER void try_table(void (*kernel)(Table &), long n, long more) {
  Table table;
  for (long i = 0; i < n; i++)
    table.push_back(random_row(i == 0 ? n + more : n));
  try {
    kernel(table);
  } catch (const std::out_of_range &) {
    mix_int(1);
  }
  for (Row &row : table)
    mix(row.data(), 4 * row.size());
}
// The longer row's last elements are used only in the second step, and need room in the first table.
HELPER void try_swapped_tables(long n, long more) {
  Table a(n, random_row(n + more)), b(n, random_row(n + more));
  for (long i = 0; i < n; i++)
    a[i].resize(n), b[i].resize(i == n - 1 ? n + more : n);
  swaps_tables(3, a, b);
  for (long i = 0; i < n; i++)
    mix(a[i].data(), 4 * (n + more)), mix(b[i].data(), 4 * (n + more));
}

__attribute__((optnone)) int main() {
  EACH(n, 0, 1, 3, 21) EACH(more, 0, 2) {
    for (auto kernel : {swaps_vectors, swaps_up_to_size, reads_after_swap, copies_back})
      try_rows(kernel, n, more, false), try_rows(kernel, n, more, true), show("rows", n);
    for (auto kernel : {shortest_paths, checked_columns, whole_rows})
      try_table(kernel, n, more), show("table", n);
    try_swapped_tables(n, more), show("tables", n);
  }
}
