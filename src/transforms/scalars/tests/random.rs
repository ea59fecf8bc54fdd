//! Random nests over a few scalars and elements, so that accesses often collide.

use std::fmt::Write;

use super::*;

const CASES: u64 = 150;

struct Generator {
    state: u64,
    text: String,
    iterators: Vec<&'static str>,
    locals: usize,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % limit
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    fn index(&mut self) -> String {
        let choices =
            [&["0"], &self.iterators[..], &self.iterators[..self.iterators.len().min(1)]].concat();
        format!("{}{}", self.pick(&choices), self.pick(&["", "", "", " + 1"]))
    }

    fn lvalue(&mut self) -> String {
        match self.below(2) {
            0 => self.pick(&["s", "t", "u"]).into(),
            _ => format!("{}[{}]", self.pick(&["A", "A", "B", "C"]), self.index()),
        }
    }

    fn value(&mut self, height: usize) -> String {
        match self.below(if height == 0 { 9 } else { 13 }) {
            0 => self.pick(&["0", "0", "$x"]).into(),
            1..=3 if self.locals > 0 => format!("%{}", self.below(self.locals)),
            1..=7 => self.lvalue(),
            8 => format!("@({})", self.index()),
            9 => format!("{}({})", self.pick(&["sqrt", "freeze"]), self.value(height - 1)),
            _ => format!(
                "({} {} {})",
                self.value(height - 1),
                self.pick(&["+", "*", "/"]),
                self.value(height - 1)
            ),
        }
    }

    fn statement(&mut self) -> String {
        let mut assignments = Vec::new();
        self.locals = 0;
        for local in 0..self.below(3) {
            assignments.push(format!("%{local} = {}", self.value(1)));
            self.locals += 1;
        }
        for _ in 0..=self.below(3) {
            let predicate = if self.below(10) == 0 {
                format!(" when {}", self.value(0))
            } else {
                String::new()
            };
            assignments.push(format!("{} = {}{predicate}", self.lvalue(), self.value(1)));
        }
        assignments.join("; ")
    }

    fn block(&mut self, indent: usize) {
        let mut statement = self.statement();
        for _ in 0..=self.below(3) {
            write!(self.text, "{:indent$}", "").unwrap();
            match self.below(6) {
                0 | 1 if self.iterators.len() < 2 => {
                    let name = ["i", "j"][self.iterators.len()];
                    let bound = self.pick(&[&["n", "m"], &self.iterators[..]].concat());
                    writeln!(self.text, "for {name}: 0 <= {name} < {bound}").unwrap();
                    self.iterators.push(name);
                    self.block(indent + 1);
                    self.iterators.pop();
                }
                2 => {
                    let condition =
                        format!("{} {}", self.index(), self.pick(&["= 0", "> 0", "< m", ">= m"]));
                    writeln!(self.text, "if {condition}\n{:indent$} {statement}", "").unwrap();
                }
                _ => {
                    writeln!(self.text, "{statement}").unwrap();
                    statement = self.statement();
                }
            }
        }
    }
}

fn program(seed: u64) -> String {
    let mut generator =
        Generator { state: seed, text: String::new(), iterators: Vec::new(), locals: 0 };
    for line in ["s = 0\n", "t = A[0]\n", "u = 1\n"] {
        let line = generator.pick(&["", line, line]);
        generator.text += line;
    }
    if generator.text.starts_with('s') {
        let line = generator.pick(&["", "visible s\n"]);
        generator.text += line;
    }
    generator.block(0);
    generator.text += "for i: 0 <= i < n\n";
    generator.iterators.push("i");
    generator.block(1);
    generator.text
}

fn check_all(transform: impl Fn(&mut Scop) -> Result<()>) {
    for seed in 0..CASES {
        let text = program(seed);
        println!("seed {seed}:\n{text}");
        transformed(&text, |scop| transform(scop).map(|()| println!("{:#}", Listing(scop))));
    }
}

#[test]
fn the_whole_step_keeps_the_results() {
    check_all(|scop| remove_false_dependences(scop, &Options::default()));
}

#[test]
fn the_named_passes_keep_the_results() {
    check_all(|scop| {
        forward_operand_trees(
            scop,
            &Options { optree_normalize_phi: true, ..Options::for_named_passes() },
        )?;
        simplify(scop)?;
        delicm(scop)?;
        simplify(scop).map(drop)
    });
}

#[test]
fn delicm_alone_keeps_the_results() {
    check_all(|scop| delicm(scop).map(drop));
}
