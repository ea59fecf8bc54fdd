//! Addresses, loads and stores.

use std::collections::{BTreeSet, HashMap};

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::{BasicValue, BasicValueEnum, InstructionValue, IntValue, PointerValue};

use super::{Emitter, Result, Slot};
use crate::ir::{Affine, ArrayId, ArrayRef, Expr, ExprOp, Instruction, Storage, Type, ValueId};
use crate::llvm::build_offset;
use crate::loop_ast::{AlignedStart, AstNode};

/// The addresses that a block has computed, of elements whose subscripts have no constant terms.
pub type Addresses<'ir> = HashMap<ArrayRef, PointerValue<'ir>>;

impl<'ir> Emitter<'_, '_, 'ir> {
    /// Tells LLVM that the arrays do not overlap, which the run-time checks have established.
    pub(super) fn declare_scopes(&mut self, program: &[AstNode]) -> Result<()> {
        let mut arrays = BTreeSet::from([None]);
        crate::loop_ast::for_each_block(program, &mut |body| {
            arrays.extend(body.accesses().map(|(_, array_ref)| Some(array_ref.array)))
        });
        arrays.retain(|array| array.is_none_or(|array| !self.scop.arrays[array].is_register()));
        let domain = self.function.self_referring_node(&[]);
        let scopes: Vec<_> =
            arrays.iter().map(|_| self.function.self_referring_node(&[domain])).collect();
        let declare = self.function.intrinsic("llvm.experimental.noalias.scope.decl", &[]);
        for (array, scope) in arrays.into_iter().zip(&scopes) {
            let others: Vec<_> = scopes
                .iter()
                .filter(|other| *other != scope)
                .map(|other| (*other).into())
                .collect();
            let scope_list = self.context.metadata_node(&[(*scope).into()]);
            self.builder().build_call(declare, &[scope_list.into()], "")?;
            self.scopes.insert(array, [scope_list, self.context.metadata_node(&others)]);
        }
        Ok(())
    }

    fn attach_alias_scopes(&self, access: InstructionValue<'ir>, array: Option<ArrayId>) {
        if let Some([scope_list, others]) = self.scopes.get(&array) {
            self.attach(access, "alias.scope", *scope_list);
            self.attach(access, "noalias", *others);
            self.access_group.inspect(|group| self.attach(access, "llvm.access.group", *group));
        }
    }

    pub(super) fn emit_address(
        &mut self,
        array_ref: &ArrayRef,
        known: &mut Addresses<'ir>,
    ) -> Result<PointerValue<'ir>> {
        let array = &self.scop.arrays[array_ref.array];
        let first_strided = usize::from(matches!(array.storage, Storage::Rows { .. }));
        let offset = |subscripts: &[Affine], first: usize| {
            let terms = subscripts.iter().zip(&array.dimensions).skip(first);
            terms.fold(Expr::from(0), |sum, (subscript, dimension)| {
                sum.apply(
                    ExprOp::Add,
                    subscript.to_expr().apply(ExprOp::Mul, dimension.stride.clone()),
                )
            })
        };
        let mut base_ref = array_ref.clone();
        base_ref
            .subscripts
            .iter_mut()
            .skip(first_strided)
            .for_each(|subscript| subscript.constant = 0);
        if !known.contains_key(&base_ref) {
            let base = match &array.storage {
                Storage::Scalar { .. } => self.fast.scalar_slot(array_ref.array),
                Storage::Buffer { .. } if array.is_register() => {
                    self.slot(Slot::Temporary(array_ref.array), self.llvm_type(array.element, 1))?
                }
                Storage::Buffer { .. } => self.buffers[&array_ref.array],
                Storage::Strided { base } => self.fast.value(*base).into_pointer_value(),
                Storage::Rows { table } => {
                    let entry = self.offset_pointer(
                        self.fast.value(*table).into_pointer_value(),
                        &offset(&array_ref.subscripts[..1], 0),
                    )?;
                    let row = self.builder().build_load(
                        self.context.ptr_type(AddressSpace::default()),
                        entry,
                        "row",
                    )?;
                    self.attach_alias_scopes(
                        row.as_instruction_value().expect("a load is an instruction"),
                        None,
                    );
                    row.into_pointer_value()
                }
            };
            known.insert(
                base_ref.clone(),
                self.offset_pointer(base, &offset(&base_ref.subscripts, first_strided))?,
            );
        }
        self.offset_pointer(
            known[&base_ref],
            &offset(
                &array_ref.map(|subscript| subscript.constant.into()).subscripts,
                first_strided,
            ),
        )
    }

    pub(super) fn aligned_start(&mut self, aligned: &AlignedStart) -> Result<IntValue<'ir>> {
        let address = self.emit_address(&aligned.array_ref, &mut Addresses::default())?;
        let (builder, index_type) = (self.builder(), self.context.i64_type());
        let [bytes, elements] = [aligned.element_bytes, aligned.element_count]
            .map(|count| index_type.const_int(count as u64, false));
        let number = builder.build_int_unsigned_div(
            builder.build_ptr_to_int(address, index_type, "")?,
            bytes,
            "",
        )?;
        let misalignment = builder.build_int_unsigned_rem(number, elements, "")?;
        Ok(builder.build_int_nsw_sub(self.emit_integer(&aligned.latest)?, misalignment, "")?)
    }

    pub(super) fn offset_pointer(
        &self,
        pointer: PointerValue<'ir>,
        bytes: &Expr,
    ) -> Result<PointerValue<'ir>> {
        if bytes.as_constant() == Some(0) {
            return Ok(pointer);
        }
        Ok(build_offset(self.builder(), pointer, self.emit_integer(bytes)?)?)
    }

    /// The address of an [`crate::ir::Operation::IndexedLoad`] of `element`.
    pub(super) fn emit_indexed_address(
        &self,
        base: ValueId,
        element: Type,
        operands: &[BasicValueEnum<'ir>],
    ) -> Result<PointerValue<'ir>> {
        let (builder, index_type) = (self.builder(), self.context.i64_type());
        let base = self.fast.value(base).into_pointer_value();
        let mut address = build_offset(builder, base, operands[0].into_int_value())?;
        for index in &operands[1..] {
            let index =
                builder.build_int_s_extend_or_bit_cast(index.into_int_value(), index_type, "")?;
            let element_bytes = index_type.const_int(element.bytes().into(), false);
            address =
                build_offset(builder, address, builder.build_int_mul(index, element_bytes, "")?)?;
        }
        Ok(address)
    }

    /// Loads, or stores `stored`, in the lanes where `mask` holds. Returns the value.
    pub(super) fn emit_access(
        &mut self,
        access: &Instruction,
        address: PointerValue<'ir>,
        stored: Option<BasicValueEnum<'ir>>,
        mask: Option<BasicValueEnum<'ir>>,
    ) -> Result<BasicValueEnum<'ir>> {
        assert!(access.width == 1 || access.ty.has_no_padding(), "vector elements have padding");
        let ty = self.llvm_type(access.ty, access.width);
        let (instruction, result) = match (mask, stored) {
            (Some(mask), _) if access.width == 1 => {
                return self.emit_guarded(mask, ty, |this| {
                    this.emit_access(access, address, stored, None)
                });
            }
            (Some(mask), Some(stored)) => {
                return self.emit_masked_store(access, address, stored, mask).map(|()| stored);
            }
            (Some(mask), None) => return self.emit_masked_access(access, address, None, mask),
            (None, Some(stored)) => (self.builder().build_store(address, stored)?, stored),
            (None, None) => {
                let loaded = self.builder().build_load(ty, address, "")?;
                (loaded.as_instruction_value().expect("a load is an instruction"), loaded)
            }
        };
        instruction.set_alignment(access.align).expect("alignments are powers of two");
        self.attach_alias_scopes(instruction, access.array_ref().map(|array_ref| array_ref.array));
        Ok(result)
    }

    pub(super) fn emit_masked_access(
        &self,
        access: &Instruction,
        address: PointerValue<'ir>,
        stored: Option<BasicValueEnum<'ir>>,
        mask: BasicValueEnum<'ir>,
    ) -> Result<BasicValueEnum<'ir>> {
        let ty = self.llvm_type(access.ty, access.width);
        // The alignment is an operand up to LLVM 21, and an attribute from 22.
        let alignment = cfg!(not(feature = "llvm22")).then(|| self.lane(access.align).into());
        let rest = [
            Some(address.into()),
            alignment,
            Some(mask),
            stored.is_none().then(|| ty.const_zero()),
        ];
        let operands: Vec<_> = stored.into_iter().chain(rest.into_iter().flatten()).collect();
        let name = if stored.is_some() { "llvm.masked.store" } else { "llvm.masked.load" };
        let call = self.call_intrinsic(name, &[ty, address.get_type().into()], &operands)?;
        let attribute = self
            .context
            .create_enum_attribute(Attribute::get_named_enum_kind_id("align"), access.align.into());
        call.add_attribute(AttributeLoc::Param(stored.is_some().into()), attribute);
        let result = call.try_as_basic_value();
        let (instruction, result) = match stored {
            Some(stored) => (result.unwrap_instruction(), stored),
            None => (
                result.unwrap_basic().as_instruction_value().expect("a call is an instruction"),
                result.unwrap_basic(),
            ),
        };
        self.attach_alias_scopes(instruction, access.array_ref().map(|array_ref| array_ref.array));
        Ok(result)
    }
}
