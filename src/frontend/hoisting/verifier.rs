//! Verifies the dependence order of hoisted loads.

use std::collections::BTreeSet;

use crate::diagnostics::{RejectReason, Result};
use crate::frontend::mapping::{HoistedLoad, Precondition, ValueTable};
use crate::ir::ValueId;

/// Verifies that each load's address and preconditions use only loads that come before it in
/// `loads`, and that a load with preconditions validates every load that its address uses.
pub fn verify_load_order(values: &ValueTable, loads: &[HoistedLoad]) -> Result<()> {
    let mut remaining: BTreeSet<_> = loads.iter().map(|load| load.value).collect();
    let hoisted = remaining.clone();
    for load in loads {
        let report = |problem: &str, input: ValueId| {
            let (load, input) = (load.value.index(), input.index());
            Err(RejectReason::Internal(format!("hoisted load {load} {problem} value {input}")))
        };
        let mut validated = BTreeSet::new();
        for precondition in &load.preconditions {
            let is_validation = matches!(precondition, Precondition::Validated(_));
            let mut inputs = precondition.inputs(values);
            if let Precondition::Unchanged { locations, .. } = precondition {
                let lengths = loads.iter().filter(|other| locations.contains(&other.value));
                let bounds = lengths
                    .flat_map(|length| &length.rows)
                    .flat_map(|rows| [&rows.low, &rows.high]);
                inputs.extend(bounds.flat_map(|bound| values.params_of(bound)));
            }
            for input in values.transitive_inputs(inputs) {
                let may_use_earlier_load = !is_validation && values.earlier_load(input).is_some();
                if remaining.contains(&input) && !may_use_earlier_load {
                    return report("has a precondition on the later", input);
                }
                validated.extend(is_validation.then_some(input));
            }
        }
        for input in values.transitive_inputs(values.inputs(load.value)) {
            if hoisted.contains(&input) && !validated.contains(&input) {
                return report("has an address that uses the unvalidated", input);
            }
        }
        remaining.remove(&load.value);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frontend::mapping::{Origin, RowLength};

    /// Two loads, of which the second is addressed by the first.
    fn create_dependent_loads() -> (ValueTable<'static>, [HoistedLoad; 2]) {
        let mut values = ValueTable::default();
        let mut table = values.intern(Origin::Polynomial(0.into()));
        let [outer, inner] = [(); 2].map(|()| {
            let length = RowLength { table, stride: 8, field: 0, start: None, bits: 64 };
            table = values.intern(Origin::RowLength(length));
            table
        });
        let load = |value, preconditions| HoistedLoad { value, preconditions, rows: None };
        (values, [load(outer, Vec::new()), load(inner, vec![Precondition::Validated(outer)])])
    }

    #[test]
    fn accepts_dependence_order() {
        let (values, loads) = create_dependent_loads();
        assert_eq!(verify_load_order(&values, &loads), Ok(()));
    }

    #[test]
    fn rejects_reversed_order() {
        let (values, mut loads) = create_dependent_loads();
        loads.reverse();
        assert!(verify_load_order(&values, &loads).is_err());
    }

    #[test]
    fn rejects_unvalidated_address() {
        let (values, mut loads) = create_dependent_loads();
        loads[1].preconditions.clear();
        assert!(verify_load_order(&values, &loads).is_err());
    }
}
