//! Evaluates the expressions that describe parameters and sizes, such as
//! `(-1 + (zext i32 %n to i64))<nsw>`, on made-up values of the IR.

use std::hash::{DefaultHasher, Hash, Hasher};

/// One choice of a small positive number for every value of the IR.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub seed: u64,
    /// The text of the function, whose arithmetic the values obey.
    pub function: &'a str,
}

impl Sample<'_> {
    /// `None` for a recurrence or anything else that is no arithmetic on values.
    pub fn evaluate(self, text: &str) -> Option<i64> {
        let without_flags: String = text.split(['<', '>']).step_by(2).collect();
        let spaced = without_flags.replace('(', " ( ").replace(')', " ) ");
        let is_type =
            |word: &str| word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
        let is_cast = |word: &str| is_type(word) || ["zext", "sext", "trunc", "to"].contains(&word);
        self.operand(&mut spaced.split_whitespace().filter(|word| !is_cast(word)))
    }

    fn value(self, name: &str) -> Option<i64> {
        let start = format!("  {name} = ");
        let definition = self.function.lines().find_map(|line| line.strip_prefix(&start));
        let words: Vec<_> = definition
            .unwrap_or_default()
            .split([' ', ','])
            .filter(|word| !word.is_empty())
            .collect();
        match words[..] {
            ["zext" | "sext" | "trunc", .., operand, "to", _] => self.evaluate(operand),
            [operator @ ("add" | "sub" | "mul"), .., a, b] => {
                apply(operator, self.evaluate(a)?, self.evaluate(b)?)
            }
            _ => {
                let mut hasher = DefaultHasher::new();
                (self.seed, name).hash(&mut hasher);
                Some(2 + (hasher.finish() % 7) as i64)
            }
        }
    }

    fn operand<'a>(self, words: &mut impl Iterator<Item = &'a str>) -> Option<i64> {
        let word = words.next()?;
        if word.starts_with(['%', '@']) {
            return self.value(word);
        } else if word != "(" {
            return word.parse().ok();
        }
        let mut value = self.operand(words)?;
        loop {
            let operator = words.next()?;
            if operator == ")" {
                return Some(value);
            }
            value = apply(operator, value, self.operand(words)?)?;
        }
    }
}

fn apply(operator: &str, a: i64, b: i64) -> Option<i64> {
    match operator {
        "+" | "add" => a.checked_add(b),
        "-" | "sub" => a.checked_sub(b),
        "*" | "mul" => a.checked_mul(b),
        "/" | "/u" => a.checked_div(b),
        "smax" | "umax" => Some(a.max(b)),
        "smin" | "umin" => Some(a.min(b)),
        _ => None,
    }
}
