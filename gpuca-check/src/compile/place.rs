//! Places: which are slots of the frame, and which need a pointer.

use super::{Compiler, NOTHING, Value};
use crate::{
    bytecode::{Contents, Region, Space},
    frame::Slot,
    op::{Access, OpKind},
    pointer::Pointer,
};
use gpuca_ir::{LocalId, LocationId, Place, PlaceKind, TypeId};

pub enum Resolved {
    /// A part of the local `root`, or of the value that it aliases.
    Frame {
        value: Value,
        root: Root,
    },
    Memory {
        pointer: Value,
        displacement: u32,
    },
}

#[derive(Clone, Copy)]
pub enum Root {
    Local(LocalId),
    /// Reached through a constant pointer.
    Region(usize),
}

impl<'a> Compiler<'a> {
    pub(super) fn place(&mut self, place: &'a Place) -> Resolved {
        match &place.kind {
            PlaceKind::Local(local) => Resolved::Frame {
                value: self.call().locals[local.0 as usize],
                root: Root::Local(*local),
            },
            PlaceKind::Global(global) => {
                let region = global.0 as usize;
                let pointer = Pointer::new(region, self.regions[region].bytes.start);
                self.pointee(Value::Constant(pointer.0), place.ty)
            }
            PlaceKind::Deref(pointer) => {
                let pointer = self.expr(pointer, None);
                self.pointee(pointer, place.ty)
            }
            PlaceKind::Field {
                base,
                variant,
                field,
            } => {
                let offset = self.module[base.ty].fields(*variant)[*field as usize].offset;
                self.place(base).moved(offset as u32)
            }
            PlaceKind::Element(base, index) => {
                let (resolved, stride) = (self.place(base), self.size(place.ty));
                let length = self.size(base.ty).checked_div(stride).unwrap_or(0);
                match self.expr(index, None) {
                    Value::Constant(index) if index < length.into() => {
                        resolved.moved(index as u32 * stride)
                    }
                    index => {
                        let (pointer, displacement) = self.pointer_to(resolved);
                        Resolved::Memory {
                            pointer: self.offset(pointer, index, stride, None),
                            displacement,
                        }
                    }
                }
            }
        }
    }

    fn pointee(&mut self, pointer: Value, ty: TypeId) -> Resolved {
        if let Value::Constant(bits) = pointer
            && let Some(region) = self.regions.get(Pointer(bits).region())
            && let Ok(start) = u64::try_from(Pointer(bits).offset())
            && region.space == Space::Frame
            && region.bytes.start <= start
            && start + self.module[ty].size <= region.bytes.end
        {
            return Resolved::Frame {
                value: Value::Transient(start as Slot),
                root: Root::Region(Pointer(bits).region()),
            };
        }
        Resolved::Memory {
            pointer,
            displacement: 0,
        }
    }

    pub(super) fn address(&mut self, place: &'a Place, into: Option<Slot>) -> Value {
        let resolved = self.place(place);
        let (pointer, displacement) = self.pointer_to(resolved);
        self.offset(pointer, Value::Constant(displacement.into()), 1, into)
    }

    pub(super) fn offset(
        &mut self,
        pointer: Value,
        index: Value,
        stride: u32,
        into: Option<Slot>,
    ) -> Value {
        match index {
            Value::Constant(0) => pointer,
            _ => self.compute(OpKind::Offset { stride }, &[pointer, index], into),
        }
    }

    /// A pointer, and the bytes to add to it.
    fn pointer_to(&mut self, resolved: Resolved) -> (Value, u32) {
        let (slot, root) = match resolved {
            Resolved::Memory {
                pointer,
                displacement,
            } => return (pointer, displacement),
            Resolved::Frame { value, root } => match value {
                Value::Fixed(slot) | Value::Transient(slot) => (slot, root),
                // An array of size zero.
                Value::Constant(_) => return (NOTHING, 0),
            },
        };
        let region = match root {
            Root::Region(region) => region,
            Root::Local(local) => self.local_region(local),
        };
        (Value::Constant(Pointer::new(region, slot.into()).0), 0)
    }

    fn local_region(&mut self, id: LocalId) -> usize {
        let call = self.call();
        let (local, value) = (
            &call.function.locals[id.0 as usize],
            call.locals[id.0 as usize],
        );
        let start = self.slot(value);
        let key = (start, local.ty, local.name.as_str());
        *self.local_regions.entry(key).or_insert_with(|| {
            self.regions.push(Region {
                name: local.name.clone(),
                space: Space::Frame,
                bytes: start.into()..u64::from(start) + self.module[local.ty].size,
                contents: Contents::One(local.ty),
            });
            self.regions.len() - 1
        })
    }

    /// Reads the first bytes of a place as a `ty`.
    pub(super) fn load(
        &mut self,
        place: &'a Place,
        ty: TypeId,
        location: LocationId,
        into: Option<Slot>,
    ) -> Value {
        match self.place(place) {
            Resolved::Frame { value, .. } => value,
            Resolved::Memory {
                pointer,
                displacement,
            } => match self.access(ty, displacement, location) {
                Some(access) => {
                    let output = into.unwrap_or_else(|| self.allocate(ty));
                    self.emit(OpKind::Load(access), output, &[pointer]);
                    Value::Transient(output)
                }
                None => NOTHING,
            },
        }
    }

    /// `None` if the type has size zero.
    pub(super) fn access(
        &mut self,
        ty: TypeId,
        displacement: u32,
        location: LocationId,
    ) -> Option<Access> {
        (self.size(ty) != 0).then(|| Access {
            ty,
            size: self.size(ty),
            align: self.module[ty].align as u32,
            displacement,
            site: self.site(location),
        })
    }
}

impl Resolved {
    fn moved(mut self, bytes: u32) -> Self {
        match &mut self {
            Self::Memory {
                displacement: offset,
                ..
            }
            | Self::Frame {
                value: Value::Fixed(offset) | Value::Transient(offset),
                ..
            } => *offset = offset.wrapping_add(bytes),
            Self::Frame { .. } => {}
        }
        self
    }
}
