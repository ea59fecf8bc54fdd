//! A model in the layout of `print<polly-function-scops>`.

use isl_sys::{DimType, Map, Set};

use super::{NamedScop, TextBuffer};
use crate::analysis::ProgramOrder;
use crate::ir::print_expr::quotient;
use crate::ir::{Array, ArrayId, Expr, Instruction, MemoryKind, Statement, Storage, Symbol, Type};

pub fn model(named_scop: NamedScop) -> String {
    let NamedScop { scop, names } = named_scop;
    let (entry, exit) = names.region();
    let schedules = ProgramOrder::new(scop).build_flat_schedules();
    let depth = scop.statements.iter().map(|statement| statement.loops.len()).max();
    let mut out = TextBuffer::default();
    out.line(4, format!("Function: {}", names.function()));
    out.line(4, format!("Region: %{entry}---%{exit}"));
    out.line(4, format!("Max Loop Depth:  {}", depth.unwrap_or(0)));
    out.line(4, "Invariant Accesses: {");
    for load in names.hoisted_loads() {
        out.line(12, names.instruction(load).trim_start());
    }
    out.line(4, "}");
    named_scop.contexts(&mut out);
    out.line(4, "Arrays {");
    for array in &scop.arrays {
        out.line(8, named_scop.declaration(array));
    }
    out.line(4, "}");
    out.line(4, "Statements {");
    for (statement, schedule) in scop.statements.iter().zip(schedules) {
        let domain = statement.domain.clone().set_tuple_name(&statement.name);
        out.line(4, format!("\t{}", statement.name));
        out.line(12, "Domain :=");
        out.line(16, format!("{};", named_scop.set(domain.gist_params(&scop.param_ranges))));
        out.line(12, "Schedule :=");
        out.line(16, format!("{};", named_scop.map(statement, schedule)));
        named_scop.accesses(&mut out, statement);
    }
    out.line(4, "}");
    out.0
}

impl NamedScop<'_> {
    /// With every parameter, in the model's order.
    fn set(&self, set: Set) -> Set {
        set.align_params(self.scop.param_ranges.get_space()).coalesce()
    }

    fn map(&self, statement: &Statement, map: Map) -> Map {
        map.set_tuple_name(DimType::In, &statement.name)
            .drop_unused_params()
            .align_params(self.scop.param_ranges.get_space())
    }

    fn contexts(&self, out: &mut TextBuffer) {
        let scop = self.scop;
        out.line(4, "Context:");
        out.line(4, &scop.param_ranges);
        out.line(4, "Assumed Context:");
        out.line(4, self.set(scop.assumed.clone().gist_params(&scop.param_ranges)));
        out.line(4, "Run-time Conditions {");
        for condition in &scop.conditions {
            out.line(8, format!("{}; // {}", condition.holds, condition.reason));
        }
        out.line(4, "}");
        for (position, param) in scop.params.iter().enumerate() {
            out.line(4, format!("p{position}: {}", self.names.parameter(param.name)));
        }
    }

    fn declaration(&self, array: &Array) -> String {
        let element = match array.element {
            Type::Int { bits } => format!("i{bits}"),
            Type::F32 => "float".into(),
            Type::F64 => "double".into(),
            Type::Other { like, .. } => self.names.type_of(like),
        };
        let named = |leaf: &Expr| match leaf {
            Expr::Symbol(name) => Some(Expr::Symbol(Symbol::new(&self.names.parameter(*name)))),
            _ => None,
        };
        let strides: Vec<_> =
            array.dimensions.iter().map(|dimension| dimension.stride.substitute(&named)).collect();
        let is_table = matches!(array.storage, Storage::Rows { .. });
        let size = |level: usize| match level.checked_sub(1).filter(|&outer| outer > 0 || !is_table)
        {
            Some(outer) => format!("[{}]", quotient(&strides[outer], &strides[level])),
            None => "[*]".into(),
        };
        let sizes: String = (0..strides.len()).map(size).collect();
        let bytes = array.element.bytes();
        let gaps = strides.last().filter(|stride| stride.as_constant() != Some(bytes.into()));
        let gaps = gaps.map(|stride| format!(", stride {stride}")).unwrap_or_default();
        format!("{element} {}{sizes}; // Element size {bytes}{gaps}", array.name)
    }

    pub(super) fn accesses(&self, out: &mut TextBuffer, statement: &Statement) {
        for (access, array_ref) in statement.body.accesses() {
            self.access(out, statement, access, array_ref.array);
        }
    }

    fn access(
        &self,
        out: &mut TextBuffer,
        statement: &Statement,
        access: &Instruction,
        array: ArrayId,
    ) {
        let kind = match access.predicate {
            _ if access.is_load() => "Read",
            None => "MustWrite",
            Some(_) => "MayWrite",
        };
        let format_relation = |array: ArrayId, relation: &Map| {
            let named =
                relation.clone().set_tuple_name(DimType::Out, &self.scop.arrays[array].name);
            self.map(statement, named).to_string()
        };
        let original_array = &self.scop.arrays[access.original_array().unwrap_or(array)];
        let is_scalar = u8::from(original_array.kind != MemoryKind::Array);
        out.line(12, format!("{kind}Access :=\t[Reduction Type: NONE] [Scalar: {is_scalar}]"));
        let original = access.provenance.original.as_ref();
        let original = original.map(|original| format_relation(original.array, &original.relation));
        out.line(16, format!("{};", original.unwrap_or_default()));
        if let Some(relation) = &access.provenance.new {
            out.line(11, format!("new: {};", format_relation(array, relation)));
        }
    }

    /// An LLVM instruction that became several instructions is listed once.
    pub(super) fn instructions(&self, out: &mut TextBuffer, statement: &Statement) {
        let instructions = statement.body.instructions.iter();
        let listed =
            instructions.filter(|instruction| self.scop.is_source_instruction(instruction));
        let mut sources: Vec<_> = listed.filter_map(|instruction| instruction.source).collect();
        sources.dedup();
        out.line(12, "Instructions {");
        for source in sources {
            out.line(18, self.names.instruction(source).trim_start());
        }
        out.line(12, "}");
    }
}
