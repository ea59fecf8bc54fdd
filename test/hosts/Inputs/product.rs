//! Prints a hash of the bits of a matrix product.

const N: usize = 150;
type Matrix = [[f64; N]; N];

#[inline(never)]
fn product(c: &mut Matrix, a: &Matrix, b: &Matrix) {
    for i in 0..N {
        for j in 0..N {
            for k in 0..N {
                c[i][j] += a[i][k] * b[k][j];
            }
        }
    }
}

fn main() {
    let matrix = |cell: fn(usize) -> f64| -> Matrix {
        std::array::from_fn(|i| std::array::from_fn(|j| cell(i * N + j)))
    };
    let a = matrix(|i| 1.0 / (1 + i * i % 97) as f64);
    let b = matrix(|i| 0.1 * (i * 7 % 31) as f64 - 1.3);
    let mut c = matrix(|_| 0.0);
    product(&mut c, &a, &b);
    let bits = c.as_flattened().iter().map(|cell| cell.to_bits());
    println!("{:016x}", bits.fold(0u64, |hash, bits| hash.rotate_left(7) ^ bits));
}
