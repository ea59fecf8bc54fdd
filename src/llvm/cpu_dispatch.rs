//! Decides whether a fast version in a portable x86-64 binary is compiled for AVX2.

use inkwell::basic_block::BasicBlock;
use inkwell::types::BasicTypeEnum;

use super::ffi::RawFunction;
use super::{Function, TypeClass, Value, instructions, using_instructions};
use crate::options::Options;
use crate::target::Target;

/// The CPU names that toolchains and distributions use to mean any x86-64 processor. Any other
/// name is taken for the processor that the program will run on.
const PORTABLE_CPUS: [&str; 6] = ["generic", "x86-64", "x86-64-v2", "nocona", "core2", "penryn"];

/// The features that `+avx2` turns on.
const IMPLIED_FEATURES: [&str; 8] =
    ["sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "avx", "avx2"];

const SSE_VECTOR_BYTES: u32 = 16;

unsafe extern "C" {
    fn LoryEnableX86InlineAssembly(function: RawFunction) -> bool;
}

impl<'ir> Function<'ir> {
    /// The target of a version of `blocks` that will be outlined.
    pub fn select_version_target(&self, blocks: &[BasicBlock<'ir>], options: &Options) -> Target {
        let baseline = self.target(options);
        let mut values = blocks.iter().flat_map(|block| instructions(*block));
        let is_dispatched = options.cpu_dispatch
            && options.vector_bytes.is_none()
            && baseline.vector_bytes == SSE_VECTOR_BYTES
            // Excludes freestanding code, interrupt handlers and code in a section of its own.
            && baseline.may_allocate
            && self.is_portable_x86_64()
            && !self.is_multiversioned()
            && !values.any(|value| self.uses_wide_vectors(value))
            // SAFETY: the function is alive.
            && unsafe { LoryEnableX86InlineAssembly(self.raw()) };
        if is_dispatched { baseline.extend_with_avx2() } else { baseline }
    }

    /// Whether the attributes neither select nor forbid AVX.
    fn is_portable_x86_64(&self) -> bool {
        let features = self.string_attribute("target-features").unwrap_or_default();
        let decides_avx = |feature: &str| match feature.strip_prefix('-') {
            Some(name) => IMPLIED_FEATURES.contains(&name),
            None => feature.starts_with("+avx") || feature == "+soft-float",
        };
        let has_value =
            |name, value| self.string_attribute(name).is_some_and(|actual| actual == value);
        self.architecture() == "x86_64"
            && self.string_attribute("target-cpu").is_none_or(|cpu| PORTABLE_CPUS.contains(&&*cpu))
            && !features.split(',').any(decides_avx)
            && !has_value("use-soft-float", "true")
            && !has_value("prefer-vector-width", "128")
            // Kernel code has no red zone, and saves only the registers that it was compiled for.
            && !self.has_attribute("noredzone")
    }

    /// Whether a resolver of `target_clones` or `target` selects this function. Its baseline clone
    /// runs only on processors that the other clones exclude.
    fn is_multiversioned(&self) -> bool {
        let users = using_instructions(self.value()).into_iter();
        users
            .filter_map(|user| user.get_parent()?.get_parent())
            .any(|function| function.get_name().to_bytes().ends_with(b".resolver"))
    }

    /// Whether `instruction` has a result or an operand that SSE and AVX functions pass in different
    /// registers.
    fn uses_wide_vectors(&self, instruction: Value<'ir>) -> bool {
        let is_wide = |value: Value<'ir>| {
            value.type_class() != TypeClass::Void
                && self.size_of(value).is_some_and(|bytes| {
                    let lane_count = count_vector_lanes(value.ty());
                    lane_count > SSE_VECTOR_BYTES || (lane_count > 0 && bytes > SSE_VECTOR_BYTES)
                })
        };
        is_wide(instruction) || instruction.operands().any(is_wide)
    }
}

/// The lane count of the longest vector in `ty`, or 0 if it contains none.
fn count_vector_lanes(ty: BasicTypeEnum) -> u32 {
    match ty {
        BasicTypeEnum::VectorType(vector) => vector.get_size(),
        BasicTypeEnum::ArrayType(array) => count_vector_lanes(array.get_element_type()),
        BasicTypeEnum::StructType(record) => {
            record.get_field_types_iter().map(count_vector_lanes).max().unwrap_or(0)
        }
        _ => 0,
    }
}
