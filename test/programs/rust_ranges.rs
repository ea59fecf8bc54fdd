// Ranges that are inclusive, reversed or stepped, and buffers that are swapped.
// FORCED-REMARK-NOT: not optimized
// FAST-VERSION: default
// FAST-VERSION: forced in swapped reversed inclusive
use std::hint::black_box;

#[inline(never)]
fn inclusive(n: usize, a: &mut [u32], b: &[u32]) {
    for i in 1..=n {
        for j in 1..=i {
            a[j * (n + 1) + i] ^= b[i * (n + 1) + j];
        }
    }
}

#[inline(never)]
fn reversed(n: usize, a: &mut [u32], b: &[u32]) {
    for i in (0..n).rev() {
        for j in (0..n).step_by(2) {
            a[j * n + i] ^= b[i * n + j];
        }
    }
}

#[inline(never)]
fn swapped(n: usize, now: &mut Vec<u32>, next: &mut Vec<u32>) {
    for _ in 0..n {
        for i in 1..n {
            next[i] = now[i - 1].wrapping_mul(3) ^ now[i + 1];
        }
        std::mem::swap(now, next);
    }
}

#[inline(never)]
fn run(n: usize, spare: usize) {
    let numbers = |count: usize| (1..count as u32).map(|x| x.wrapping_mul(2654435761)).collect();
    let size = (n + 2) * (n + 2);
    let (mut a, mut b): (Vec<u32>, Vec<u32>) = (numbers(size), numbers(size + spare));
    inclusive(n, &mut a, &b);
    reversed(n, &mut b, &a);
    swapped(n, &mut a, &mut b);
    let hash =
        |elements: &[u32]| elements.iter().fold(0u32, |h, x| h.wrapping_mul(31).wrapping_add(*x));
    println!("{n} {} {}", hash(&a), hash(&b));
}

fn main() {
    for (n, spare) in [(0, 0), (1, 0), (2, 0), (9, 0), (9, 3), (40, 0)] {
        run(black_box(n), black_box(spare));
    }
}
