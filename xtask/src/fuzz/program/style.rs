//! The ways in which one nest can be written in C or Fortran.

use rand::Rng;

use super::aliasing;
use crate::compile::Language;
use crate::fuzz::nest::{BUFFERS, Block, Expr, SIZES, Symbols};
use crate::fuzz::{Pick, Random};

/// Named as in runtime/kernel.h.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Type {
    F64,
    F32,
    U64,
    U32,
    I32,
    I16,
    I8,
    U8,
}

impl Type {
    pub fn is_float(self) -> bool {
        matches!(self, Type::F64 | Type::F32)
    }

    pub fn bytes(self) -> i64 {
        match self {
            Type::F64 | Type::U64 => 8,
            Type::F32 | Type::U32 | Type::I32 => 4,
            Type::I16 => 2,
            Type::I8 | Type::U8 => 1,
        }
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Index {
    Int,
    Long,
    Short,
    Unsigned,
    SizeT,
    Byte,
}

impl Index {
    pub fn is_unsigned(self) -> bool {
        matches!(self, Index::Unsigned | Index::SizeT | Index::Byte)
    }

    pub fn counter_type(self) -> &'static str {
        match self {
            Index::Int => "int",
            Index::Long => "long",
            Index::Short => "short",
            Index::Unsigned => "unsigned",
            Index::SizeT => "size_t",
            Index::Byte => "u8",
        }
    }

    pub fn size_type(self) -> &'static str {
        if matches!(self, Index::Short | Index::Byte) { "int" } else { self.counter_type() }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Access {
    /// `A[i * n + j]`. In Fortran, a contiguous assumed-shape array.
    Flat,
    /// `A[(i * n + j) * 3 + 1]`, as a field in an array of structs. In Fortran, an assumed-shape
    /// array with a stride.
    Field,
    /// As `Flat`, with pointers that advance in innermost loops.
    PointerIncrement,
    /// As `Flat`, with whole pages between the elements of one-dimensional arrays.
    PageStride,
    /// `A[i][j]` on a parameter with variable or constant extents. In Fortran, an explicit-shape array.
    Shaped,
    /// `A[i][j]` on a global array.
    Global,
    /// `A[i][j]` on a table of rows.
    Rows,
    /// The pointer and the extents are loaded from a struct.
    View,
    /// As `View`, with each subscript checked.
    CheckedSubscripts,
    /// As `View`, with the flat offset checked.
    CheckedOffset,
}

impl Access {
    pub fn is_flat(self) -> bool {
        matches!(self, Access::Flat | Access::Field | Access::PointerIncrement | Access::PageStride)
    }

    pub fn is_checked(self) -> bool {
        matches!(self, Access::CheckedSubscripts | Access::CheckedOffset)
    }

    pub fn is_view(self) -> bool {
        self == Access::View || self.is_checked()
    }
}

/// Where the length of an array's rows comes from.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Extents {
    FromSizes,
    Passed,
    Constant,
}

/// Where the sizes come from.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Bounds {
    Arguments,
    Loaded,
    Constant,
}

/// An element type of several scalars, with their number.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Aggregate {
    Record(i64),
    Vector(i64),
}

/// How the index of the valid descriptor is computed. Any stale or inexact index is unmapped.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Selector {
    Constant,
    /// The low bits of a wider argument.
    Truncated,
    /// Loaded from a location that a call writes, after an earlier load.
    WrittenByCall,
    /// Loaded from a location that a preceding nest writes.
    WrittenByLoop,
    /// Loaded from a location that is written just before the statements that need it.
    WrittenInNest,
}

/// Sizes and pointers that are loaded from an entry of a table of descriptors.
#[derive(Clone, PartialEq, Debug)]
pub struct Indirection {
    pub selector: Selector,
    /// Sizes and arrays.
    pub names: Vec<char>,
}

impl Indirection {
    fn random(symbols: &Symbols, access: Access, random: &mut Random) -> Self {
        use Selector::*;
        let arrays =
            symbols.arrays.keys().filter(|name| access.is_flat() && !BUFFERS.contains(name));
        let candidates = SIZES[..3].iter().chain(arrays).copied();
        let mut names: Vec<_> = candidates.filter(|_| random.random_ratio(1, 4)).collect();
        if names.is_empty() {
            names.push(random.pick(&SIZES[..3]));
        }
        names.extend(&symbols.written_sizes);
        let selector =
            random.pick(&[Constant, Truncated, WrittenByCall, WrittenByLoop, WrittenInNest]);
        Self { selector, names }
    }
}

/// The styles that a family is written for.
#[derive(Clone, Copy, Default)]
pub struct StyleHints {
    pub indirect_size: Option<char>,
    pub page_stride: bool,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Style {
    pub language: Language,
    /// The type of scalars and of all arithmetic: floating or unsigned, so that nothing overflows.
    pub arithmetic: Type,
    /// Makes every element and scalar a record or a vector of `arithmetic`.
    pub aggregate: Option<Aggregate>,
    /// The arrays of another type than `arithmetic`.
    pub other_types: Vec<(char, Type)>,
    pub index: Index,
    pub access: Access,
    pub extents: Extents,
    pub bounds: Bounds,
    pub indirection: Option<Indirection>,
    /// Always holds in Fortran.
    pub restrict: bool,
    /// Loops that clear or copy a row become `memset`, `memcpy`, `memmove` or array assignments.
    pub block_transfers: bool,
    /// In C, scalar arithmetic goes through `noinline` functions.
    pub helper_calls: bool,
    /// Invalid operations and divisions by zero trap, in the runs whose references have none.
    pub traps: bool,
    /// The scalars whose initial value is a literal.
    pub constants: Vec<(char, f64)>,
    /// The scalars that are read after the nest.
    pub live_out: Vec<char>,
}

impl Style {
    pub const PLAIN: Style = Style {
        language: Language::C,
        arithmetic: Type::F64,
        aggregate: None,
        other_types: Vec::new(),
        index: Index::Long,
        access: Access::Shaped,
        extents: Extents::Constant,
        bounds: Bounds::Arguments,
        indirection: None,
        restrict: true,
        block_transfers: false,
        helper_calls: false,
        traps: false,
        constants: Vec::new(),
        live_out: Vec::new(),
    };

    pub fn random(
        nest: &Block,
        language: Language,
        hints: StyleHints,
        random: &mut Random,
    ) -> Self {
        let symbols = Symbols::collect(nest);
        let mut style = match language {
            Language::Fortran => Self::random_fortran(random),
            _ => Self::random_c(&symbols, hints, random),
        };
        style.restrict |= aliasing::find_elementwise_pair(nest).is_some() && random.random();
        style.extents = random.pick(&[
            Extents::FromSizes,
            Extents::FromSizes,
            Extents::Passed,
            Extents::Constant,
        ]);
        style.block_transfers = random.random();
        style.traps = style.arithmetic.is_float()
            && random.random_ratio(if symbols.has_partial_operation { 3 } else { 1 }, 4);
        if style.aggregate.is_none() && random.random_ratio(1, 3) {
            use Type::*;
            let types: &[Type] = match language {
                Language::Fortran => &[F64, F32, I32, I16, I8],
                _ => &[F64, F32, U32, I32, I16, I8, U8, U8],
            };
            style.other_types =
                symbols.arrays.keys().map(|&name| (name, random.pick(types))).collect();
        }
        for &name in &symbols.scalars {
            if random.random_ratio(1, 4) {
                style.constants.push((name, random.pick(&[0.3, 0.97, 0.1, 1.7, 1.0, 0.0])));
            }
            style.live_out.extend(random.random_ratio(1, 4).then_some(name));
        }
        style
    }

    fn random_c(symbols: &Symbols, hints: StyleHints, random: &mut Random) -> Self {
        use {Access::*, Aggregate::*, Index::*, Type::*};
        let common = random.pick(&[Flat, Flat, Shaped]);
        let uncommon = random.pick(&[
            Field,
            PointerIncrement,
            Global,
            Rows,
            Rows,
            View,
            CheckedSubscripts,
            CheckedOffset,
        ]);
        let mut style = Self {
            arithmetic: random.pick(&[F64, F64, F64, F64, F32, F32, U32, U32, U32, U64]),
            aggregate: random.random_ratio(1, 8).then(|| {
                random.pick(&[Record(2), Record(2), Record(3), Record(4), Vector(2), Vector(4)])
            }),
            index: random
                .pick(&[Int, Int, Int, Int, Int, Long, Long, Unsigned, SizeT, SizeT, Short, Byte]),
            access: random.pick(&[common, uncommon]),
            bounds: match random.random_range(0..8) {
                0 => Bounds::Loaded,
                1 => Bounds::Constant,
                _ => Bounds::Arguments,
            },
            restrict: random.random_ratio(1, 4),
            helper_calls: random.random_ratio(1, 8),
            ..Self::PLAIN
        };
        if random.random_ratio(if hints.page_stride { 40 } else { 1 }, 60) {
            style.access = PageStride;
        }
        if !symbols.written_sizes.is_empty() || random.random_ratio(1, 6) {
            style.indirection = Some(Indirection::random(symbols, style.access, random));
        }
        if let Some(size) = hints.indirect_size.filter(|_| random.random_ratio(3, 4)) {
            style.indirection =
                Some(Indirection { selector: Selector::Constant, names: vec![size] });
            style.bounds = random.pick(&[Bounds::Loaded, Bounds::Loaded, Bounds::Arguments]);
        }
        style
    }

    /// Fortran has no unsigned integers, so its arithmetic is floating.
    fn random_fortran(random: &mut Random) -> Self {
        Self {
            language: Language::Fortran,
            arithmetic: random.pick(&[Type::F64, Type::F64, Type::F32]),
            index: random.pick(&[Index::Int, Index::Int, Index::Long]),
            access: random.pick(&[
                Access::Shaped,
                Access::Shaped,
                Access::Shaped,
                Access::Flat,
                Access::Flat,
                Access::Field,
            ]),
            bounds: if random.random_ratio(1, 8) { Bounds::Constant } else { Bounds::Arguments },
            ..Self::PLAIN
        }
    }

    /// Whether a nest with these symbols can be written in this style.
    pub fn supports(&self, symbols: &Symbols) -> bool {
        let is_fortran = self.language == Language::Fortran;
        let can_swap = !is_fortran
            && self.access != Access::Global
            && symbols.arrays.contains_key(&BUFFERS[0]);
        (can_swap || !symbols.has_swap)
            && (is_fortran || symbols.written_sizes.iter().all(|&size| self.is_indirect(size)))
    }

    /// Whether the size or the array `name` is loaded from a descriptor.
    pub fn is_indirect(&self, name: char) -> bool {
        self.indirection.as_ref().is_some_and(|indirection| indirection.names.contains(&name))
            && (SIZES.contains(&name) || self.access.is_flat())
    }

    /// Whether the language requires each subscript to be within its extent.
    pub fn has_declared_shapes(&self) -> bool {
        self.access == Access::Shaped || self.language == Language::Fortran
    }

    pub fn lane_count(&self) -> i64 {
        self.aggregate.map_or(1, |(Aggregate::Record(count) | Aggregate::Vector(count))| count)
    }

    /// The literal that the scalar `name` starts as, if it is not loaded.
    pub fn initial_value(&self, name: char) -> Option<Expr> {
        self.constants.iter().find(|entry| entry.0 == name).map(|entry| Expr::Real(entry.1))
    }

    /// Never one that would need a conversion from floating point to integer, which may overflow.
    pub fn element_type(&self, array: char, symbols: &Symbols) -> Type {
        let key = if BUFFERS.contains(&array) { BUFFERS[0] } else { array };
        let requested = self.other_types.iter().find(|entry| entry.0 == key).map(|entry| entry.1);
        let converts_safely = |other: &Type| match (self.arithmetic.is_float(), other.is_float()) {
            (true, false) => !symbols.written_arrays.contains(&array),
            (false, true) => false,
            _ => true,
        };
        requested.filter(converts_safely).unwrap_or(self.arithmetic)
    }
}
