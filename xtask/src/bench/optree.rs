//! The time of `print<polly-optree>` on a loop of 200 statements, against Polly 19's.

use std::process::Command;

use anyhow::{Result, ensure};

use super::Session;
use super::table::{format_markdown, format_ratio};
use crate::compile::strings;
use crate::host;
use crate::{packages, process};

const STATEMENTS: usize = 200;

/// Each statement loads an element, adds it to the previous statement's sum and stores the result,
/// except that a new chain starts after the given number of statements.
const SHAPES: [(&str, usize); 3] = [("pairs", 2), ("chains_of_10", 10), ("one_chain", STATEMENTS)];

pub fn run(session: &Session) -> Result<()> {
    packages::ensure(&[packages::LLVM19])?;
    let directory = tempfile::tempdir()?;
    let mut rows = vec![strings(&["Statements", "Polly 19, ms", "Lory, ms", "Speed-up"])];
    for (name, chain) in session.select(SHAPES.to_vec(), |(name, _)| (*name).to_owned())? {
        let file = directory.path().join(name).with_extension("ll");
        std::fs::write(&file, generate_function(chain))?;
        let mut commands = [Command::new("opt-19"), Command::new("opt-22")];
        commands[1].arg(format!("-load-pass-plugin={}", session.plugin.display()));
        for command in &mut commands {
            command.args([
                "-polly-process-unprofitable",
                "-polly-use-llvm-names",
                "-disable-output",
            ]);
            command.arg("-passes=scop(print<polly-optree>)").arg(&file);
        }
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..session.options.runs {
            for (times, command) in times.iter_mut().zip(&mut commands) {
                let finished = process::run(command)?;
                ensure!(
                    finished.stdout.contains("Statistics"),
                    "no nest: {}",
                    process::show(command)
                );
                times.push(finished.elapsed);
            }
        }
        let [polly, lory] = times.map(|mut times| {
            times.sort();
            times[times.len() / 2].as_secs_f64() * 1e3
        });
        rows.push(vec![
            name.to_owned(),
            format!("{polly:.0}"),
            format!("{lory:.0}"),
            format_ratio(Some(polly / lory)),
        ]);
    }
    println!("print<polly-optree> on {STATEMENTS} statements, on {}\n", host::get_processor_name());
    println!("{}", format_markdown(&rows));
    Ok(())
}

fn generate_function(chain: usize) -> String {
    let statement = |number: usize| {
        let previous =
            if number.is_multiple_of(chain) { "1.0".into() } else { format!("%sum{}", number - 1) };
        format!(
            "  br label %block{number}
block{number}:
  %from{number} = getelementptr inbounds [{STATEMENTS} x double], ptr %A, i64 %i, i64 {number}
  %value{number} = load double, ptr %from{number}
  %sum{number} = fadd double %value{number}, {previous}
  %to{number} = getelementptr inbounds [{STATEMENTS} x double], ptr %B, i64 %i, i64 {number}
  store double %sum{number}, ptr %to{number}
"
        )
    };
    let statements: String = (0..STATEMENTS).map(statement).collect();
    format!(
        "define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B) {{
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
{statements}  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  br label %head
exit:
  ret void
}}
"
    )
}
