//! Models that the tests of several passes share.

/// A product that accumulates in its result.
pub const PRODUCT: &str = "
    for i: 0 <= i < n
      for j: 0 <= j < n
        for k: 0 <= k < n
          C[i, j] = C[i, j] + A[i, k] * B[k, j]";

/// A product that first clears each element.
pub const ZEROED_PRODUCT: &str = "
    for i: 0 <= i < n
      for j: 0 <= j < n
        C[i, j] = 0
        for k: 0 <= k < n
          C[i, j] = C[i, j] + A[i, k] * B[k, j]";

/// A product in place, through a scratch row.
pub const SCRATCH_PRODUCT: &str = "
    for r: 0 <= r < n
      for q: 0 <= q < m
        T[q] = 0
        for s: 0 <= s < m
          T[q] = T[q] + A[r, s] * C[s, q]
      for q: 0 <= q < m
        A[r, q] = T[q]";

/// Rows that are independent but for a scratch row.
pub const SCRATCH_ROWS: &str = "
    for i: 0 <= i < n
      for j: 0 <= j < n
        T[j] = A[i, j] / B[i, j]
      for j: 0 <= j < n
        A[i, j] = T[n - 1 - j] / B[i, j]";

pub const FACTORIZATION: &str = "
    for k: 0 <= k < n
      for i: k < i < n
        A[i, k] = A[i, k] / A[k, k]
        for j: k < j < n
          A[i, j] = A[i, j] - A[i, k] * A[k, j]";

pub const SOLVE: &str = "
    for i: 0 <= i < n
      for j: 0 <= j < m
        for k: 0 <= k < i
          B[i, j] = B[i, j] - L[i, k] * B[k, j]";

pub const PIVOTS: &str = "
    for k: 0 <= k < n
      for i: 0 <= i < n
        for j: 0 <= j < n
          D[i, j] = D[i, j] + D[i, k] * D[k, j]";

pub const STENCIL: &str = "
    for t: 0 <= t < steps
      for i: 0 < i < n
        for j: 0 < j < n
          B[i, j] = A[i - 1, j] + A[i + 1, j] + A[i, j - 1] + A[i, j + 1]
      for i: 0 < i < n
        for j: 0 < j < n
          A[i, j] = B[i, j]";

pub const SWEEP: &str = "
    for i: 0 < i < n
      for j: 0 < j < n
        A[i, j] = (A[i - 1, j + 1] + A[i, j - 1] + A[i + 1, j]) / 3";

pub const SWEEPS: &str = "
    for t: 0 <= t < steps
      for i: 0 < i < n
        for j: 0 < j < n
          A[i, j] = (A[i - 1, j + 1] + A[i, j - 1] + A[i + 1, j]) / 3";

/// A product whose update is a conditional store.
pub const MIN_PLUS: &str = "
    for i: 0 <= i < n
      for j: 0 <= j < m
        for k: 0 <= k < p
          %s = A[i, k] + B[k, j]; %c = C[i, j]; C[i, j] = %s when %s < %c";
