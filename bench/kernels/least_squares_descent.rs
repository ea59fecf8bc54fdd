//! Gradient descent for least squares: each step reads the design matrix twice.
//! Style: a matrix type that implements `Index`, with every subscript checked.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: register-tiled, vectorized

#[path = "../support/bench.rs"]
mod bench;
use bench::{Bench, SWEPT, Sizes};

struct Matrix {
    rows: usize,
    cols: usize,
    elements: Vec<f64>,
}

impl std::ops::Index<(usize, usize)> for Matrix {
    type Output = f64;
    fn index(&self, (row, col): (usize, usize)) -> &f64 {
        &self.elements[row * self.cols + col]
    }
}

#[inline(never)]
fn kernel(x: &Matrix, target: &[f64], rate: f64, weights: &mut [f64], residual: &mut [f64]) {
    for i in 0..x.rows {
        let mut prediction = 0.0;
        for j in 0..x.cols {
            prediction += x[(i, j)] * weights[j];
        }
        residual[i] = prediction - target[i];
    }
    for j in 0..x.cols {
        let mut gradient = 0.0;
        for i in 0..x.rows {
            gradient += x[(i, j)] * residual[i];
        }
        weights[j] -= rate * gradient;
    }
}

fn run(bench: &mut Bench, [steps, rows, cols]: [usize; 3]) {
    let x = Matrix { rows, cols, elements: bench.random_values(rows * cols) };
    let [target, mut weights, mut residual] =
        [rows, cols, rows].map(|count| bench.random_values(count));
    bench.timed(|| (0..steps).for_each(|_| kernel(&x, &target, 1e-4, &mut weights, &mut residual)));
    bench.hash_values(&weights);
    bench.hash_values(&residual);
}

fn main() -> std::process::ExitCode {
    let small = &[[1, 0, 3], [1, 3, 0], [1, 1, 1], [2, 7, 5], [1, 19, 37], [3, 149, 103]];
    let sizes = Sizes { full: [8, 5000, 1500], small, sweep: [1, SWEPT, SWEPT], limit: 4096 };
    bench::run_benchmark(run, &sizes)
}
