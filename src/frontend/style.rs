//! The choices in which models of one region may differ.

use crate::options::{Granularity, Options};

/// The input of the builder that `-lory-simplify-model` and `-polly-stmt-granularity` select.
#[derive(Clone, Copy)]
pub struct ModelStyle {
    pub parameters: ParameterRange,
    pub liveness: Liveness,
    pub scalars: ScalarStyle,
    pub aggregates: AggregateStyle,
    pub block_merging: BlockMerging,
    pub granularity: Granularity,
    pub domains: DomainStyle,
    pub loads: LoadStyle,
    pub hoisting: LoadHoisting,
}

/// The loads that a model may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoadStyle {
    /// Those that have an access relation.
    Affine,
    /// Also loads with any subscript, from memory that the region does not write.
    Indexed,
}

/// The parameter values that the model starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterRange {
    /// All values of the parameters' types. `Scop::context` states those ranges.
    All,
    /// The values for which the main loops are not empty.
    NonemptyLoops,
}

/// The instructions that the statements contain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Liveness {
    AllInstructions,
    /// Those that a side effect or a live-out value depends on.
    Results,
}

/// How values pass between statements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScalarStyle {
    /// Only arithmetic on induction variables is recomputed. Each other PHI is a scalar.
    Source,
    /// Trivial PHIs are folded, and any integer with a closed form is recomputed.
    Folded,
}

/// The form of a small record that the IR moves as one value, or with one short block transfer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AggregateStyle {
    Whole,
    /// One instruction for each field.
    Scalarized,
}

/// Which consecutive blocks with one domain may share a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockMerging {
    /// A data-dependent branch and the blocks that it guards, which are never split.
    BranchRegions,
    All,
}

/// The form of the statements' domains.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DomainStyle {
    Source,
    /// Simplified under the assumptions, and split until every subscript has one case.
    Split,
}

/// The loads that `-polly-invariant-load-hoisting` moves before the region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoadHoisting {
    /// Those that bounds and addresses depend on.
    Required,
    AllInvariant,
}

impl ModelStyle {
    pub fn new(options: &Options) -> Self {
        let granularity = options.granularity;
        if options.simplify_model {
            Self {
                parameters: ParameterRange::NonemptyLoops,
                liveness: Liveness::Results,
                scalars: ScalarStyle::Folded,
                aggregates: AggregateStyle::Scalarized,
                block_merging: BlockMerging::All,
                granularity,
                domains: DomainStyle::Split,
                loads: LoadStyle::Indexed,
                hoisting: LoadHoisting::Required,
            }
        } else {
            Self {
                parameters: ParameterRange::All,
                liveness: Liveness::AllInstructions,
                scalars: ScalarStyle::Source,
                aggregates: AggregateStyle::Whole,
                block_merging: BlockMerging::BranchRegions,
                granularity,
                domains: DomainStyle::Source,
                loads: LoadStyle::Affine,
                hoisting: LoadHoisting::AllInvariant,
            }
        }
    }
}
