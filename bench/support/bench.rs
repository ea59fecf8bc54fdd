//! What the Rust benchmarks share: inputs, hashing, timing and the command line, as in bench.h.

use std::process::ExitCode;
use std::time::{Duration, Instant};

/// In a sweep's shape, an extent that follows the size on the command line.
pub const SWEPT: usize = usize::MAX;
const REPEATS_PER_RUN: usize = 32;
const SIZE_LIMIT_STATUS: u8 = 3;
const FNV_BASIS: u64 = 0xcbf2_9ce4_8422_2325;

pub struct Sizes<const N: usize> {
    pub full: [usize; N],
    pub small: &'static [[usize; N]],
    pub sweep: [usize; N],
    pub limit: usize,
}

pub struct Bench {
    hash: u64,
    random: u32,
    repeats: usize,
    elapsed: Duration,
}

impl Bench {
    pub fn random_values(&mut self, count: usize) -> Vec<f64> {
        let mut uniform = || {
            self.random = self.random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            f64::from(self.random >> 8) / 16_777_259.0 - 0.5
        };
        (0..count).map(|_| uniform()).collect()
    }

    pub fn hash_values(&mut self, values: &[f64]) {
        for byte in values.iter().flat_map(|value| value.to_le_bytes()) {
            self.hash = (self.hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }

    pub fn timed(&mut self, mut call: impl FnMut()) {
        let start = Instant::now();
        (0..self.repeats).for_each(|_| call());
        self.elapsed += start.elapsed();
    }

    fn run_shape<const N: usize>(&mut self, run: Run<N>, shape: [usize; N], mut repeats: usize) {
        while repeats > 0 {
            self.repeats = repeats.min(REPEATS_PER_RUN);
            run(self, std::hint::black_box(shape));
            repeats -= self.repeats;
        }
        println!("{:016x}", self.hash);
        self.hash = FNV_BASIS;
    }
}

type Run<const N: usize> = fn(&mut Bench, [usize; N]);

pub fn run_benchmark<const N: usize>(run: Run<N>, sizes: &Sizes<N>) -> ExitCode {
    let mut bench = Bench { hash: FNV_BASIS, random: 1, repeats: 1, elapsed: Duration::ZERO };
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let numbers: Vec<usize> = arguments.iter().filter_map(|word| word.parse().ok()).collect();
    match (arguments.first().map(String::as_str), &numbers[..]) {
        (None, _) => bench.run_shape(run, sizes.full, 1),
        (Some("small"), []) => sizes.small.iter().for_each(|&shape| bench.run_shape(run, shape, 1)),
        (Some("size"), &[size, _]) if size > sizes.limit => return SIZE_LIMIT_STATUS.into(),
        (Some("size"), &[size, repeats]) => {
            let shape = sizes.sweep.map(|extent| if extent == SWEPT { size } else { extent });
            bench.run_shape(run, shape, repeats);
        }
        _ => {
            eprintln!("usage: program [small | size N REPEATS]");
            return 2.into();
        }
    }
    eprintln!("seconds {:.9}", bench.elapsed.as_secs_f64());
    ExitCode::SUCCESS
}
