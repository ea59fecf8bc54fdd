//! Safe handles for what inkwell lacks. With the isl layer, the only module with `unsafe`.
#![allow(unsafe_code)]

mod annotations;
mod cfg;
mod cpu_dispatch;
mod ffi;
mod function;
mod host;
mod inlining;
mod metadata;
mod plugin;
mod regions;
mod remark;
mod staging;
mod target;
mod transform_utils;
mod uses;
mod value;

pub use annotations::loop_properties;
pub use cfg::{BlockId, Cfg, DONE_MARK, LoopInfo};
pub use function::Function;
pub use host::{demangle, exit_with_error, print, print_to_stderr, traced};
pub use inlining::{BodyBackup, forbid_contraction};
pub use plugin::{ExtensionPoint, Level, Pass, PluginInfo, Registry};
pub use regions::{Region, RegionTree, block_name};
pub use remark::{Remark, SourceLocation};
pub use staging::Transaction;
pub use transform_utils::{
    add_definitions, build_copy, build_freeze, build_offset, end_lifetime, set_successor,
    split_predecessors, start_lifetime,
};
pub use uses::{predecessors, successors, using_instructions};
pub use value::{TypeClass, Value, instructions, phis, value_of};
