//! Textbook matrix products, in every transposition and loop order, against OpenBLAS.

use anyhow::{Result, ensure};

use super::Session;
use super::program::{Program, Series, format_size_arguments};
use super::table::format_markdown;
use crate::compile::{Machine, Optimizer, Source, strings};
use crate::host;
use crate::process::progress;
use crate::{packages, workspace};

const SIZES: &[u32] = &[500, 1000, 2000];
const LOOP_ORDERS: [&str; 6] = ["ijk", "ikj", "jik", "jki", "kij", "kji"];
/// Small products are repeated up to this many operations, to amortize page faults.
const MIN_OPERATIONS: f64 = 4e9;
const MAX_REPEATS: f64 = 1e5;

struct Product {
    name: String,
    defines: Vec<String>,
}

fn list_products() -> Vec<Product> {
    let mut products = Vec::new();
    for real in ["double", "float"] {
        for (a, b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            for order in LOOP_ORDERS {
                let mut defines = vec![
                    format!("-DREAL={real}"),
                    format!("-DTRANSPOSE_A={a}"),
                    format!("-DTRANSPOSE_B={b}"),
                ];
                let loops = ["OUTER", "MIDDLE", "INNER"].into_iter().zip(order.chars());
                defines.extend(loops.map(|(level, counter)| format!("-D{level}={counter}")));
                let name = format!("{real}_{}{}_{order}", ['n', 't'][a], ['n', 't'][b]);
                products.push(Product { name, defines });
            }
        }
    }
    products
}

pub fn run(session: &Session) -> Result<()> {
    packages::ensure(&[packages::OPENBLAS])?;
    let source = Source::new(&workspace::root().join("bench/blas/product.c"))?;
    let (products, sizes) =
        (session.select(list_products(), |product| product.name.clone())?, session.sizes_or(SIZES));
    let mut rows =
        vec![["Product".to_owned()].into_iter().chain(sizes.iter().map(u32::to_string)).collect()];
    let (mut library_kernel, mut lowest) = (String::new(), f64::MAX);
    for (index, Product { name, defines }) in products.iter().enumerate() {
        progress(&format!("[{}/{}] {name}", index + 1, products.len()));
        let lory = session.build(&source, session.lory(), defines)?;
        let (plain, small) = (session.build(&source, Optimizer::O3, defines)?, strings(&["small"]));
        ensure!(
            lory.run(&small)?.output == plain.run(&small)?.output,
            "Lory changed the result of {name}"
        );
        let library = build_with_openblas(session, &source, defines)?;
        let mut row = vec![name.clone()];
        for &size in sizes {
            let operations = 2.0 * f64::from(size).powi(3);
            let repeats = (MIN_OPERATIONS / operations).ceil().min(MAX_REPEATS);
            let arguments = format_size_arguments(size, repeats as u64);
            let series =
                Series::run_interleaved(&[&lory, &library], &arguments, session.options.runs)?;
            let [lory_gflops, library_gflops] =
                [0, 1].map(|index| operations * repeats / series[index].median() / 1e9);
            row.push(format!(
                "{lory_gflops:.1} / {library_gflops:.1} = {:.0}%",
                100.0 * lory_gflops / library_gflops
            ));
            lowest = lowest.min(100.0 * lory_gflops / library_gflops);
            library_kernel = series[1].output().lines().next().unwrap_or_default().to_owned();
        }
        rows.push(row);
    }
    progress("");
    println!(
        "GFLOP/s of Lory with {} / of {library_kernel}, on {}\n",
        session.machine(),
        host::get_processor_name()
    );
    println!("{}\nThe lowest share is {lowest:.0}%.", format_markdown(&rows));
    Ok(())
}

/// On one thread, with the kernel that OpenBLAS picks itself, or its AVX2 kernel for x86-64-v3.
fn build_with_openblas(session: &Session, source: &Source, defines: &[String]) -> Result<Program> {
    let flags = [defines, &strings(&["-DOPENBLAS", "-lopenblas"])].concat();
    let mut program = session.build(source, Optimizer::O3, &flags)?;
    let core = (session.machine() == Machine::March("x86-64-v3")).then_some("Haswell");
    program.environment = vec![
        ("OPENBLAS_NUM_THREADS", Some("1")),
        ("OPENBLAS_CORETYPE", core),
        ("OPENBLAS_L2_SIZE", None),
    ];
    Ok(program)
}
