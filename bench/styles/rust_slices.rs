//! Rust slices, with every index checked.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized

#[path = "../support/bench.rs"]
mod bench;
use bench::{Bench, SWEPT, Sizes};

#[inline(never)]
fn kernel(m: usize, n: usize, k: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..m {
        for j in 0..n {
            let mut sum = 0.0;
            for p in 0..k {
                sum += a[i * k + p] * b[p * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

fn run(bench: &mut Bench, [m, n, k]: [usize; 3]) {
    let [a, b, mut c] = [m * k, k * n, m * n].map(|count| bench.random_values(count));
    bench.timed(|| kernel(m, n, k, &a, &b, &mut c));
    bench.hash_values(&c);
}

fn main() -> std::process::ExitCode {
    let small = &[[1, 1, 1], [3, 5, 2], [7, 5, 9], [101, 131, 77]];
    bench::run_benchmark(
        run,
        &Sizes { full: [640, 700, 600], small, sweep: [SWEPT; 3], limit: 720 },
    )
}
