//! isl's enumerations.

/// `enum isl_dim_type`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub enum DimType {
    Cst,
    Param,
    In,
    Out,
    Div,
    All,
}

impl DimType {
    #[expect(non_upper_case_globals, reason = "stands for a variant")]
    pub const Set: Self = Self::Out;
}

/// `enum isl_schedule_node_type`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScheduleNodeType {
    Band,
    Context,
    Domain,
    Expansion,
    Extension,
    Filter,
    Leaf,
    Guard,
    Mark,
    Sequence,
    Set,
}

impl ScheduleNodeType {
    /// Indexed by the value in C.
    pub(crate) const ALL: [Self; 11] = {
        use ScheduleNodeType::*;
        [Band, Context, Domain, Expansion, Extension, Filter, Leaf, Guard, Mark, Sequence, Set]
    };
}
