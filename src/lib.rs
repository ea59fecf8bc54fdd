//! Lory, a polyhedral loop optimizer for LLVM.

mod analysis;
mod codegen;
mod cost;
mod diagnostics;
mod driver;
mod frontend;
mod inlining;
mod ir;
mod llvm;
mod loop_ast;
mod options;
mod passes;
mod pipeline;
mod polly_compat;
mod schedule;
mod target;
mod transforms;
mod verifier;

export_plugin!(passes::REGISTRY);
