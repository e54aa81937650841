//! What all runs of one launch share: its arguments and the buffers that they point to.

use crate::{
    budget::Budget,
    bytecode::{Bytecode, Contents, Region, Space},
    frame::{ARGUMENTS, Slot, Stored},
    memory::View,
    pointer::Pointer,
    progress::Progress,
};
use gpuca_ir::{Module, TypeId, TypeKind};
use gpuca_runtime::backend::Launch;
use std::rc::Rc;

#[derive(Clone)]
pub struct Job<'a> {
    pub launch: &'a Launch<'a>,
    pub buffers: Vec<Buffer<'a>>,
    pub budget: Rc<Budget>,
    pub progress: Rc<Progress<'a>>,
}

/// The memory behind a pointer among the arguments.
#[derive(Clone)]
pub struct Buffer<'a> {
    pub name: String,
    pub address: u64,
    pub view: View<'a>,
    pub is_writable: bool,
    pub element: TypeId,
    /// The index of the argument whose elements it holds. An offset table has none.
    pub argument: Option<usize>,
    is_reference: bool,
    /// Where the pointer lies in a frame.
    slot: Slot,
}

impl<'a> Job<'a> {
    /// `view` gives the bytes at an address.
    pub fn new(launch: &'a Launch<'a>, view: impl Fn(u64, usize) -> View<'a>) -> Self {
        let (kernel, mut buffers) = (launch.kernel, Vec::new());
        let module = &kernel.module;
        let parameters = kernel.descriptor.parameters.iter().zip(&kernel.parameters);
        for (index, ((parameter, slot), argument)) in parameters.zip(launch.arguments).enumerate() {
            let Some((address, bytes)) = argument.memory() else {
                continue;
            };
            let mut pointers =
                pointers(module, slot.ty, ARGUMENTS + slot.offset as Slot).into_iter();
            let mut next_pointer = || {
                pointers
                    .next()
                    .expect("a view points to each of its buffers")
            };
            let (pointer, element) = next_pointer();
            buffers.push(Buffer {
                name: parameter.name.to_owned(),
                address,
                view: view(address, bytes),
                is_writable: parameter.kind.is_writable(),
                element,
                argument: Some(index),
                is_reference: matches!(module[slot.ty].kind, TypeKind::Pointer(_)),
                slot: pointer,
            });
            if let Some((address, entries)) = argument.offset_table() {
                let (pointer, element) = next_pointer();
                buffers.push(Buffer {
                    name: format!("{}.offsets", parameter.name),
                    address,
                    view: view(address, entries * size_of::<u32>()),
                    is_writable: false,
                    element,
                    argument: None,
                    is_reference: false,
                    slot: pointer,
                });
            }
        }
        Self {
            launch,
            buffers,
            budget: Rc::default(),
            progress: Rc::new(Progress::new(&kernel.name)),
        }
    }

    /// The same job, in which a run may also write to each `&[T]` and `&T`.
    pub fn with_writable_inputs(&self) -> Self {
        let mut buffers = self.buffers.clone();
        for buffer in &mut buffers {
            buffer.is_writable = buffer.argument.is_some();
        }
        Self {
            buffers,
            ..self.clone()
        }
    }

    pub fn module(&self) -> &'a Module {
        &self.launch.kernel.module
    }

    /// The bytecode's regions, and then one for each buffer.
    pub fn regions(&self, bytecode: &Bytecode) -> Vec<Region> {
        let mut regions = bytecode.regions.clone();
        for region in &mut regions {
            if let Contents::Untyped = region.contents {
                region.bytes.end += u64::from(self.launch.dynamic_shared_bytes);
            }
        }
        let buffers = self.buffers.iter().enumerate();
        regions.extend(buffers.map(|(index, buffer)| Region {
            name: buffer.name.clone(),
            space: Space::Buffer(index),
            bytes: buffer.view.start as u64..(buffer.view.start + buffer.view.bytes.len()) as u64,
            contents: match buffer.is_reference {
                true => Contents::One(buffer.element),
                false => Contents::Many(buffer.element),
            },
        }));
        regions
    }

    /// A new thread's frame with the arguments in it.
    pub fn frame(&self, bytecode: &Bytecode) -> Vec<u8> {
        let mut frame = bytecode.frame.clone();
        self.launch.pack_arguments(&mut frame[ARGUMENTS as usize..]);
        for (buffer, region) in self.buffers.iter().zip(bytecode.regions.len()..) {
            let skipped = u64::read(&frame, buffer.slot).wrapping_sub(buffer.address);
            let pointer = Pointer::new(region, buffer.view.start as u64).moved(skipped);
            pointer.0.write(&mut frame, buffer.slot);
        }
        frame
    }
}

/// The slots of the pointers in a view that lies at `start`, in the order of its fields, with the
/// types that they point to.
fn pointers(module: &Module, view: TypeId, start: Slot) -> Vec<(Slot, TypeId)> {
    match &module[view].kind {
        TypeKind::Pointer(pointee) => vec![(start, *pointee)],
        TypeKind::Struct(fields) => fields
            .iter()
            .flat_map(|field| pointers(module, field.ty, start + field.offset as Slot))
            .collect(),
        _ => Vec::new(),
    }
}
