//! Emits a loop AST as LLVM IR.

mod block;
mod buffers;
mod cold_call;
mod masked_store;
mod memory;
mod operation;
pub mod outline;
mod parallel;
mod predication;
mod runtime;
pub mod versioning;
mod worker;

use std::collections::{BTreeMap, HashMap};

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::ContextRef;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, IntValue, MetadataValue, PointerValue};

use crate::diagnostics::Result;
use crate::frontend::IrMapping;
use crate::ir::{ArrayId, Expr, Scop, Symbol, ValueId};
use crate::llvm::Function;
use crate::loop_ast::{AstNode, ForLoop, LoopHint};
use crate::options::Options;
use crate::schedule::Plan;
use versioning::{FastPath, StagedVersion, VersionSpec};

/// Stages `program`, which is `plan` lowered, as a version of the region of `mapping`. It runs where
/// the assumptions and conditions of `scop` hold.
pub fn stage_plan<'ir>(
    mut scop: Scop,
    mapping: &IrMapping<'ir>,
    plan: &Plan,
    program: &[AstNode],
    options: &Options,
) -> Result<StagedVersion<'ir>> {
    scop.conditions.extend(buffers::build_size_limit(plan));
    scop.conditions.extend(buffers::build_workspace_bound(plan, mapping));
    let profitability_check = if options.force { &[] } else { plan.profitability_check.as_slice() };
    let spec = VersionSpec { mapping, scop: &scop, profitability_check, target: &plan.target };
    versioning::stage_version(&spec, options, |fast| {
        isl_sys::ensure_budget()?;
        emit_program(fast, plan, program, options)
    })
}

/// Emits `program` at the position of the builder of `fast`, and returns its forks.
fn emit_program<'ir>(
    fast: &mut FastPath<'_, 'ir>,
    plan: &Plan,
    program: &[AstNode],
    options: &Options,
) -> Result<Vec<worker::Fork<'ir>>> {
    let function = &fast.function().clone();
    let mut emitter = Emitter {
        function,
        context: function.context(),
        fast,
        scop: &plan.scop,
        target: &plan.target,
        variables: HashMap::new(),
        buffers: BTreeMap::new(),
        slots: BTreeMap::new(),
        scopes: BTreeMap::new(),
        access_group: None,
        domain_error: None,
        opaque_zero: None,
        options,
        bytes_per_thread: 0.into(),
        forks: Vec::new(),
    };
    let (inspectors, program) = crate::loop_ast::split_inspectors(program);
    emitter.emit_nodes(inspectors)?;
    let workspace = emitter.allocate_buffers(plan)?;
    emitter.declare_scopes(program)?;
    emitter.emit_nodes(program)?;
    workspace.map(|workspace| emitter.fast.release_workspace(workspace)).transpose()?;
    emitter.report_domain_error()?;
    Ok(emitter.forks)
}

/// A value that lives across blocks. SROA turns it into SSA.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// What inactive lanes access.
    Unused {
        bytes: u32,
        is_stored: bool,
    },
    Register(usize),
    Temporary(ArrayId),
    /// A vector whose lanes are stored one at a time.
    Lanes {
        element_bits: u32,
        width: u32,
    },
    /// Whether a square root has had a negative operand.
    DomainError,
    /// In memory, for the threads of a parallel loop.
    Counter(u8),
}

struct Emitter<'a, 'f, 'ir> {
    function: &'a Function<'ir>,
    context: ContextRef<'ir>,
    fast: &'a mut FastPath<'f, 'ir>,
    scop: &'a Scop,
    target: &'a crate::target::Target,
    /// The induction variables of the enclosing loops.
    variables: HashMap<Symbol, IntValue<'ir>>,
    buffers: BTreeMap<ArrayId, PointerValue<'ir>>,
    slots: BTreeMap<Slot, PointerValue<'ir>>,
    /// For each array, and under `None` for row tables: its alias scope and all the others.
    scopes: BTreeMap<Option<ArrayId>, [MetadataValue<'ir>; 2]>,
    /// Set inside a loop whose iterations are independent.
    access_group: Option<MetadataValue<'ir>>,
    /// A call of the square root that sets `errno`, if there is one.
    domain_error: Option<ValueId>,
    /// A zero that LLVM cannot fold, once one is needed.
    opaque_zero: Option<IntValue<'ir>>,
    options: &'a Options,
    /// The distance between two threads' private buffers.
    bytes_per_thread: Expr,
    forks: Vec<worker::Fork<'ir>>,
}

impl<'ir> Emitter<'_, '_, 'ir> {
    fn builder(&self) -> &Builder<'ir> {
        self.fast.builder()
    }

    fn emit_nodes(&mut self, nodes: &[AstNode]) -> Result<()> {
        nodes.iter().try_for_each(|node| match node {
            AstNode::Block(code) => self.emit_block(code),
            AstNode::ForLoop(for_loop) => self.emit_loop(for_loop),
            AstNode::ParallelLoop(parallel_loop) => self.emit_parallel_loop(parallel_loop),
            AstNode::Aligned(aligned) => {
                let start = self.aligned_start(aligned)?;
                self.emit_nodes_with(aligned.variable, start, &aligned.body)
            }
            AstNode::If { condition, then, otherwise } => {
                let condition = self.emit_condition(condition)?;
                self.emit_if(
                    condition,
                    |this| this.emit_nodes(then),
                    |this| this.emit_nodes(otherwise),
                )
                .map(drop)
            }
        })
    }

    /// The variable is defined only within `nodes`, so a stray use is an error and not invalid IR.
    fn emit_nodes_with(
        &mut self,
        name: Symbol,
        value: IntValue<'ir>,
        nodes: &[AstNode],
    ) -> Result<()> {
        let outer = self.variables.insert(name, value);
        self.emit_nodes(nodes)?;
        match outer {
            Some(outer) => self.variables.insert(name, outer),
            None => self.variables.remove(&name),
        };
        Ok(())
    }

    fn current_block(&self) -> BasicBlock<'ir> {
        self.builder().get_insert_block().expect("the builder is in a block")
    }

    fn new_block(&self, name: &str) -> BasicBlock<'ir> {
        self.context.insert_basic_block_after(self.current_block(), name)
    }

    /// Emits both arms, and returns the result and the last block of each.
    fn emit_if<T>(
        &mut self,
        condition: IntValue<'ir>,
        then: impl FnOnce(&mut Self) -> Result<T>,
        otherwise: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<[(T, BasicBlock<'ir>); 2]> {
        let (join, else_block, then_block) =
            (self.new_block("lory.join"), self.new_block("lory.else"), self.new_block("lory.then"));
        self.builder().build_conditional_branch(condition, then_block, else_block)?;
        self.builder().position_at_end(then_block);
        let first = (then(self)?, self.current_block());
        self.builder().build_unconditional_branch(join)?;
        self.builder().position_at_end(else_block);
        let second = (otherwise(self)?, self.current_block());
        self.builder().build_unconditional_branch(join)?;
        self.builder().position_at_end(join);
        Ok([first, second])
    }

    fn emit_loop(&mut self, for_loop: &ForLoop) -> Result<()> {
        let &ForLoop { step, is_entered, hint, interleave, .. } = for_loop;
        let bounds = [self.emit_integer(&for_loop.lower)?, self.emit_integer(&for_loop.upper)?];
        self.emit_counted_loop(
            for_loop.variable.name(),
            bounds,
            step,
            is_entered,
            |this, variable| {
                this.access_group =
                    (hint == LoopHint::Independent).then(|| this.function.access_group());
                this.emit_nodes_with(for_loop.variable, variable, &for_loop.body)?;
                let hints = this.build_loop_hints(hint, interleave);
                this.access_group = None;
                Ok(hints)
            },
        )
    }

    /// `body` is given the variable, and returns the loop's hints.
    fn emit_counted_loop(
        &mut self,
        name: &str,
        [lower, upper]: [IntValue<'ir>; 2],
        step: i64,
        is_entered: bool,
        body: impl FnOnce(&mut Self, IntValue<'ir>) -> Result<MetadataValue<'ir>>,
    ) -> Result<()> {
        let (before, exit, header) =
            (self.current_block(), self.new_block("lory.exit"), self.new_block("lory.loop"));
        let is_entered = match is_entered {
            true => self.context.bool_type().const_all_ones(),
            false => self.builder().build_int_compare(IntPredicate::SLE, lower, upper, "")?,
        };
        self.builder().build_conditional_branch(is_entered, header, exit)?;
        self.builder().position_at_end(header);
        let phi = self.builder().build_phi(lower.get_type(), name)?;
        let variable = phi.as_basic_value().into_int_value();
        let hints = body(self, variable)?;

        let step = lower.get_type().const_int(step as u64, true);
        let next = self.builder().build_int_nsw_add(variable, step, "")?;
        let continues = self.builder().build_int_compare(IntPredicate::SLE, next, upper, "")?;
        phi.add_incoming(&[(&lower, before), (&next, self.current_block())]);
        let latch = self.builder().build_conditional_branch(continues, header, exit)?;
        self.attach(latch, "llvm.loop", hints);
        self.builder().position_at_end(exit);
        Ok(())
    }

    fn build_loop_hints(&self, hint: LoopHint, interleave: u32) -> MetadataValue<'ir> {
        let node = |name: &str, value: Option<inkwell::values::BasicMetadataValueEnum<'ir>>| {
            let operands: Vec<_> =
                [self.context.metadata_string(name).into()].into_iter().chain(value).collect();
            self.context.metadata_node(&operands)
        };
        let count = |count: u64| Some(self.context.i32_type().const_int(count, false).into());
        let mut hints =
            vec![node("llvm.loop.unroll.disable", None), node("llvm.loop.mustprogress", None)];
        hints.push(node(crate::llvm::DONE_MARK, None));
        match hint {
            LoopHint::DisableVectorization => hints.push(node("llvm.loop.isvectorized", count(1))),
            LoopHint::Vectorize | LoopHint::Independent => {
                hints.push(node("llvm.loop.interleave.count", count(interleave.into())))
            }
        }
        hints.extend(
            self.access_group.map(|group| node("llvm.loop.parallel_accesses", Some(group.into()))),
        );
        self.function.self_referring_node(&hints)
    }

    fn attach(
        &self,
        instruction: inkwell::values::InstructionValue<'ir>,
        kind: &str,
        node: MetadataValue<'ir>,
    ) {
        instruction
            .set_metadata(node, self.context.get_kind_id(kind))
            .expect("the metadata is a node");
    }

    fn emit_integer(&self, expr: &Expr) -> Result<IntValue<'ir>> {
        self.fast.integer(expr, &|name| self.variables.get(&name).copied())
    }

    fn emit_condition(&self, condition: &Expr) -> Result<IntValue<'ir>> {
        let value = self.emit_integer(condition)?;
        Ok(self.builder().build_int_compare(
            IntPredicate::NE,
            value,
            value.get_type().const_zero(),
            "",
        )?)
    }

    fn slot(&mut self, slot: Slot, ty: BasicTypeEnum<'ir>) -> Result<PointerValue<'ir>> {
        if let Some(known) = self.slots.get(&slot) {
            let allocated_type =
                known.as_instruction().and_then(|slot| slot.get_allocated_type().ok());
            assert_eq!(allocated_type, Some(ty), "a slot holds one type");
            return Ok(*known);
        }
        let pointer = self.function.entry_builder().build_alloca(ty, "lory.slot")?;
        self.slots.insert(slot, pointer);
        Ok(pointer)
    }

    /// Calls an intrinsic that is overloaded on `types`.
    fn call_intrinsic(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'ir>],
        operands: &[BasicValueEnum<'ir>],
    ) -> Result<inkwell::values::CallSiteValue<'ir>> {
        let declared = self.function.intrinsic(name, types);
        let operands: Vec<_> = operands.iter().map(|operand| (*operand).into()).collect();
        Ok(self.builder().build_call(declared, &operands, "")?)
    }
}
