//! The squared distance from every point to every centroid, as k-means and vector search need.
//! Style: iterators over row chunks, with no index in sight.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized

#[path = "../support/bench.rs"]
mod bench;
use bench::{Bench, SWEPT, Sizes};

#[inline(never)]
fn kernel(dimensions: usize, points: &[f64], centroids: &[f64], distances: &mut [f64]) {
    let rows = distances.chunks_exact_mut(centroids.len() / dimensions);
    for (point, row) in points.chunks_exact(dimensions).zip(rows) {
        for (centroid, distance) in centroids.chunks_exact(dimensions).zip(row) {
            *distance = point.iter().zip(centroid).map(|(p, c)| (p - c) * (p - c)).sum();
        }
    }
}

fn run(bench: &mut Bench, [m, n, dimensions]: [usize; 3]) {
    let (points, centroids) =
        (bench.random_values(m * dimensions), bench.random_values(n * dimensions));
    let mut distances = vec![0.0; m * n];
    bench.timed(|| kernel(dimensions, &points, &centroids, &mut distances));
    bench.hash_values(&distances);
}

fn main() -> std::process::ExitCode {
    let small = &[[0, 3, 2], [1, 1, 1], [7, 5, 9], [33, 17, 41], [101, 131, 77]];
    let sizes = Sizes { full: [6000, 400, 128], small, sweep: [SWEPT, SWEPT, SWEPT], limit: 2048 };
    bench::run_benchmark(run, &sizes)
}
