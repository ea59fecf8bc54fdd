//! The nests that the named passes work on.
//!
//! People name nests by LLVM's regions, so these come first: each as large as still has a model,
//! with the straight-line code around its loops. The loop forest then adds what is in no region,
//! such as a nest with an error exit.

use std::collections::BTreeSet;

use inkwell::basic_block::BasicBlock;

use crate::diagnostics::{RejectReason, panics};
use crate::frontend;
use crate::frontend::IrMapping;
use crate::frontend::detection::{CandidateRegion, FunctionInfo, Worklist, find_maximal_regions};
use crate::ir::Scop;
use crate::llvm::{BlockId, Remark};
use crate::options::Options;
use crate::pipeline::within_budget;

pub struct DetectedScop<'ir> {
    pub scop: Scop,
    pub source: IrMapping<'ir>,
    blocks: BTreeSet<BlockId>,
}

impl<'ir> DetectedScop<'ir> {
    fn of(
        function_info: &FunctionInfo<'ir>,
        nest: CandidateRegion,
        options: &Options,
    ) -> Result<Self, RejectReason> {
        let cfg = &function_info.cfg;
        let depth = nest.blocks.iter().map(|block| nest.depth(cfg, *block)).max().unwrap_or(0);
        if nest.headers(cfg).any(|header| cfg.loop_info(header).is_done)
            || depth < 2 && !options.process_unprofitable
        {
            return Err(RejectReason::Unprofitable);
        }
        if let Some(callee) = function_info.find_ordered_errno_call(&nest) {
            return Err(RejectReason::Errno(callee));
        }
        let built = panics::catch(|| {
            within_budget(options, || {
                frontend::build_scop(function_info, &nest, options, &mut Default::default())
            })
        });
        let (scop, source) = built.map_err(RejectReason::Internal)??;
        Ok(Self { scop, source, blocks: nest.blocks })
    }

    fn between(
        function_info: &FunctionInfo<'ir>,
        entry: BasicBlock<'ir>,
        exit: BasicBlock<'ir>,
        options: &Options,
    ) -> Result<Self, RejectReason> {
        let cfg = &function_info.cfg;
        let (entry, exit) =
            cfg.id(entry).zip(cfg.id(exit)).ok_or(RejectReason::UnsupportedControlFlow)?;
        Self::of(function_info, function_info.find_region(entry, exit, |_| true)?, options)
    }

    /// The model of the same code, after another nest of the function has changed.
    pub fn rebuilt(&self, options: &Options) -> Result<Self, RejectReason> {
        let IrMapping { function, entry, exit, .. } = &self.source;
        function.invalidate_analyses();
        Self::between(
            &FunctionInfo::analyze_assuming_calls_return(function)
                .ok_or(RejectReason::UnsupportedControlFlow)?,
            *entry,
            *exit,
            options,
        )
    }
}

/// In the order of their entries.
pub fn find<'ir>(function_info: &FunctionInfo<'ir>, options: &Options) -> Vec<DetectedScop<'ir>> {
    let regions = find_maximal_regions(function_info, |nest| {
        DetectedScop::of(function_info, nest.clone(), options)
    });
    let found = regions.into_iter().map(|(_, model)| model).collect();
    let mut search = ScopSearch { function_info, options, found };
    search.loops();
    search.found.sort_by_key(|model| model.blocks.first().copied());
    search.found
}

struct ScopSearch<'a, 'ir> {
    function_info: &'a FunctionInfo<'ir>,
    options: &'a Options,
    found: Vec<DetectedScop<'ir>>,
}

impl ScopSearch<'_, '_> {
    /// A nest of the loop forest replaces the smaller ones inside it.
    fn loops(&mut self) {
        let function_info = self.function_info;
        let mut worklist = Worklist::new(function_info, 1);
        while let Some(candidate) = worklist.next(function_info) {
            let outcome = candidate.find_region(function_info).and_then(|nest| {
                let mut others = self.found.iter().map(|model| &model.blocks);
                let swallows =
                    |other: &BTreeSet<_>| other.is_subset(&nest.blocks) && *other != nest.blocks;
                if others.any(|other| !other.is_disjoint(&nest.blocks) && !swallows(other)) {
                    return Ok(None);
                }
                DetectedScop::of(function_info, nest, self.options).map(Some)
            });
            match outcome {
                Ok(Some(model)) => {
                    self.found.retain(|other| other.blocks.is_disjoint(&model.blocks));
                    self.found.push(model);
                    continue;
                }
                Err(reason) if candidate.is_single_loop() => Remark::missed("Declined")
                    .at(function_info.cfg.loop_info(candidate.first_loop(function_info)).start)
                    .text("loop not modeled because ")
                    .argument("Reason", reason)
                    .emit(&function_info.function),
                _ => {}
            }
            worklist.retry_parts(function_info, &candidate);
        }
    }
}
