//! Finds two arrays that may be one object although the language forbids it.

use crate::fuzz::nest::{Block, Expr, Stmt, Symbols, walk_expressions, walk_statements};

/// An output and an input such as `R` and `S` in `R[i][j] = S[i][j] - F[i][j + 1]`. Each occurs
/// once in `nest`, and each instance of their statement has an element of its own. Every element is
/// then loaded before its only store, so the result is the same in any order of the instances.
pub fn find_elementwise_pair(nest: &Block) -> Option<(char, char)> {
    let symbols = Symbols::collect(nest);
    if symbols.has_swap || !symbols.written_sizes.is_empty() {
        return None;
    }
    let (mut nest, mut references) = (nest.clone(), Vec::new());
    walk_expressions(&mut nest, &mut |part, _| {
        if let Expr::Element(name, _) = part {
            references.push(*name);
        }
    });
    let occurs_once = |name: &char| references.iter().filter(|other| *other == name).count() == 1;
    let mut pair = None;
    walk_statements(&mut nest, &mut |mut cursor| {
        let counters = cursor.counters;
        if let Stmt::Assign(Expr::Element(output, subscripts), value) = cursor.stmt()
            && occurs_once(output)
            && is_injective(subscripts, counters)
        {
            value.walk(&mut |part| match part {
                Expr::Element(input, other) if other == subscripts && occurs_once(input) => {
                    pair = Some((*output, *input));
                }
                _ => {}
            });
        }
    });
    pair
}

/// Whether each counter has a subscript that is strictly monotonic in it and uses no other counter.
fn is_injective(subscripts: &[Expr], counters: &[char]) -> bool {
    counters.iter().all(|&counter| {
        subscripts.iter().any(|subscript| {
            subscript.coefficient(counter).is_some_and(|coefficient| coefficient != 0)
                && counters.iter().all(|&other| other == counter || !subscript.uses(other))
        })
    })
}
