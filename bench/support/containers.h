// The std::vector-backed containers that several C++ benchmarks use.
#ifndef CONTAINERS_H
#define CONTAINERS_H
#include "bench.h"
#include <vector>

class Matrix {
public:
  Matrix(std::size_t rows, std::size_t cols) : rows_(rows), cols_(cols), data_(rows * cols) {}
  double &operator()(std::size_t i, std::size_t j) { return data_[i * cols_ + j]; }
  double operator()(std::size_t i, std::size_t j) const { return data_[i * cols_ + j]; }
  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  const double *data() const { return data_.data(); }

private:
  std::size_t rows_, cols_;
  std::vector<double> data_;
};

SUPPORT Matrix random_matrix(std::size_t rows, std::size_t cols) {
  Matrix m(rows, cols);
  for (std::size_t i = 0; i < rows; ++i)
    for (std::size_t j = 0; j < cols; ++j)
      m(i, j) = uniform();
  return m;
}

SUPPORT void hash_matrix(const Matrix &m) {
  hash_bytes(m.data(), sizeof(double) * m.rows() * m.cols());
}

template <class T> std::vector<T> random_vector(std::size_t count, double mean = 0.0) {
  std::vector<T> values(count);
  for (T &value : values)
    value = mean + uniform();
  return values;
}

template <class T> void hash_vector(const std::vector<T> &values) {
  hash_bytes(values.data(), sizeof(T) * values.size());
}

using Grid = std::vector<std::vector<double>>;

SUPPORT Grid random_grid(int rows, int cols, double mean = 0.0) {
  Grid grid(rows);
  for (auto &row : grid)
    row = random_vector<double>(cols, mean);
  return grid;
}

SUPPORT void hash_grid(const Grid &grid) {
  for (const auto &row : grid)
    hash_vector(row);
}
#endif
