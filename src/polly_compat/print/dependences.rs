//! `print<polly-dependences>`

use isl_sys::{DimType, Map, Result, Space, UnionMap};

use super::TextBuffer;
use crate::analysis::dependences::compute_dependences;
use crate::analysis::pairs::same_element;
use crate::ir::Scop;

/// Each heading, with whether the earlier and the later access are stores.
const KINDS: [(&str, [bool; 2]); 3] =
    [("RAW", [true, false]), ("WAR", [false, true]), ("WAW", [true, true])];

pub fn dependences(scop: &Scop) -> Result<String> {
    let mut unions: [_; 4] = std::array::from_fn(|_| UnionMap::empty(Space::params_alloc(0)));
    for dependence in compute_dependences(scop)? {
        let (source, sink) = (&scop.statements[dependence.from], &scop.statements[dependence.to]);
        let mut add = |kind: usize, pairs| {
            let relation = Map::from_range(pairs)
                .move_dims(DimType::In, 0, DimType::Out, 0, source.rank())
                .set_tuple_name(DimType::In, &source.name)
                .set_tuple_name(DimType::Out, &sink.name);
            unions[kind] = unions[kind].clone().add_map(relation);
        };
        if dependence.commutes {
            add(KINDS.len(), dependence.pairs);
            continue;
        }
        for (first, a) in source.body.accesses() {
            for (second, b) in sink.body.accesses().filter(|(_, b)| b.array == a.array) {
                let stores = [first.is_store(), second.is_store()];
                if let Some(kind) = KINDS.iter().position(|(_, expected)| *expected == stores) {
                    add(kind, same_element((source, a), (sink, b)).intersect(&dependence.pairs));
                }
            }
        }
    }
    let mut out = TextBuffer::default();
    let headings = KINDS.iter().map(|(heading, _)| *heading).chain(["Reduction"]);
    for (heading, union) in headings.zip(unions) {
        out.line(0, format!("\t{heading} dependences:\n\t\t{}", union.coalesce().checked()?));
    }
    Ok(out.0)
}
