//! Making buffers, filling them, and copying between them.

use super::Runtime;
use crate::{
    Buffer, Error, Grid, MemoryUsage, PinnedBuffer, ReadBuffer, Result, WriteBuffer,
    backend::{ALLOCATION_ALIGN, MemoryKind},
    buffer::Lease,
    operation::Operation,
    region::{FOREIGN_BUFFER, Region, check_copy_lengths},
};
use gpuca_core::{DeviceType, Items, Plain, descriptor::ElementType};
use gpuca_macros::gpuca_kernel;

struct Fill;

#[gpuca_kernel(Fill, default_kernel)]
fn fill<T: DeviceType>(value: T, destination: Items<T>) {
    for (_, element) in destination {
        *element = value;
    }
}

impl Runtime {
    /// A buffer with a copy of `data`.
    ///
    /// Data of a type from another crate, or raw bytes, goes in and out through `bytemuck`'s casts,
    /// which copy nothing:
    ///
    /// ```
    /// # use gpuca::prelude::*;
    /// # #[derive(Clone, Copy, Default)]
    /// # #[repr(C)]
    /// # struct Vec3 { x: f32, y: f32, z: f32 }
    /// # unsafe impl bytemuck::Zeroable for Vec3 {}
    /// # unsafe impl bytemuck::Pod for Vec3 {}
    /// # let rt = Runtime::from_env()?;
    /// let points = vec![Vec3 { x: 1.0, y: 2.0, z: 3.0 }; 2];
    /// let buffer: Buffer<[f32; 3]> = rt.upload(bytemuck::cast_slice(&points))?;
    ///
    /// let mut back = [Vec3::default(); 2];
    /// buffer.read_into(bytemuck::cast_slice_mut(&mut back))?;
    /// assert_eq!(back[1].z, 3.0);
    /// # Ok::<(), gpuca::Error>(())
    /// ```
    pub fn upload<T: DeviceType>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer =
            Buffer::new(self.allocate_to_overwrite::<T>(data.len(), MemoryKind::Device)?);
        self.write(data, &mut buffer)?;
        Ok(buffer)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeroed<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::new(self.allocate::<T>(len, MemoryKind::Device)?);
        let (region, device) = (buffer.lease.region, self.device());
        let (zero, mut state) = (Operation::Zero(region), self.context.lock());
        // A recording would only capture the memset, and the buffer can be read before any replay.
        // So it also runs now.
        if state.recording().is_some() && !zero.is_empty() {
            state.queue(device, self.stream, zero, &[region.write()])?;
        }
        state.submit(device, self.stream, zero)?;
        drop(state);
        Ok(buffer)
    }

    /// A buffer of `len` copies of `value`.
    pub fn filled<T: DeviceType>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        /// This much is uploaded, and copies on the device then keep doubling it.
        const SEED_BYTES: usize = 64 << 10;
        let mut buffer = Buffer::new(self.allocate_to_overwrite::<T>(len, MemoryKind::Device)?);
        let mut done = SEED_BYTES.div_ceil(size_of::<T>().max(1)).min(len);
        self.write(&vec![value; done], &mut buffer.part_mut(..done)?)?;
        while done < len {
            let more = done.min(len - done);
            let (front, mut rest) = buffer.split_at_mut(done)?;
            self.copy(&front.part(..more)?, &mut rest.part_mut(..more)?)?;
            done += more;
        }
        Ok(buffer)
    }

    /// A buffer of `len` unspecified values. The checker reports a kernel that reads one.
    pub fn uninitialized<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::new(self.allocate::<T>(len, MemoryKind::Device)?);
        self.zero_for_checksums(&mut buffer)?;
        Ok(buffer)
    }

    /// Pinned host memory with a copy of `data`.
    pub fn pinned<T: DeviceType>(&self, data: &[T]) -> Result<PinnedBuffer<T>> {
        let lease = self.allocate_to_overwrite::<T>(data.len(), MemoryKind::Host)?;
        PinnedBuffer::with_contents(lease, data)
    }

    /// Pinned host memory of `len` elements whose bytes are all zero.
    pub fn pinned_zeroed<T: Plain>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        PinnedBuffer::zeroed(self.allocate::<T>(len, MemoryKind::Host)?)
    }

    /// Pinned host memory of `len` unspecified values, such as the target of a download.
    pub fn pinned_uninitialized<T: Plain>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let mut buffer = PinnedBuffer::new(self.allocate::<T>(len, MemoryKind::Host)?);
        self.zero_for_checksums(&mut buffer)?;
        Ok(buffer)
    }

    /// Zeroes the buffer if checksums are on, so that elements that no kernel writes are equal in
    /// all runs.
    fn zero_for_checksums<T: Plain>(&self, buffer: &mut impl WriteBuffer<T>) -> Result<()> {
        if self.settings().wants_checksums() {
            self.zero(buffer)
        } else {
            Ok(())
        }
    }

    fn allocate<T: Plain>(&self, len: usize, kind: MemoryKind) -> Result<Lease> {
        self.allocate_any::<T>(len, kind)
    }

    /// Memory that holds no valid values yet. The caller must write all of it by copies, since a
    /// launch is skipped after a fault. While a graph is recorded not even copies run, so it is an
    /// error then.
    fn allocate_to_overwrite<T: DeviceType>(&self, len: usize, kind: MemoryKind) -> Result<Lease> {
        drop(self.context.lock_to("make a buffer with contents")?);
        self.allocate_any::<T>(len, kind)
    }

    fn allocate_any<T: DeviceType>(&self, len: usize, kind: MemoryKind) -> Result<Lease> {
        let refuse = |reason| {
            let name = ElementType::of::<T>().name();
            Err(Error::Invalid(format!(
                "a buffer cannot hold `{name}`: {reason}"
            )))
        };
        if !T::HOST_LAYOUT {
            return refuse(
                "it is or holds an enum whose layout Rust does not tell, such as `Option`; \
                 use an enum of your own with `#[repr(u8)]` or the like",
            );
        }
        if align_of::<T>() > ALLOCATION_ALIGN {
            return refuse("its alignment is above 256 bytes");
        }
        self.allocate_elements(len, size_of::<T>(), kind)
    }

    pub(super) fn allocate_elements(
        &self,
        len: usize,
        element_size: usize,
        kind: MemoryKind,
    ) -> Result<Lease> {
        let (state, bytes) = (&mut *self.context.lock(), len.saturating_mul(element_size));
        let (block, address) =
            state
                .pool
                .allocate(self.device(), &state.timeline, self.stream, bytes, kind)?;
        Ok(Lease {
            context: self.context.clone(),
            region: Region {
                runtime: self.context.id,
                block,
                address,
                len,
                element_size,
            },
        })
    }

    /// Queues a copy of a host slice into a buffer of the same length. The slice may be changed
    /// as soon as this returns.
    pub fn write<T: DeviceType>(
        &self,
        data: &[T],
        destination: &mut impl WriteBuffer<T>,
    ) -> Result<()> {
        let destination = destination.as_part_mut();
        self.own(destination.region)?;
        destination.upload(self.stream, data)
    }

    /// Queues a copy between two buffers of the same length, either of which may be pinned.
    pub fn copy<T: DeviceType>(
        &self,
        source: &impl ReadBuffer<T>,
        destination: &mut impl WriteBuffer<T>,
    ) -> Result<()> {
        self.copy_region(source.as_part().region, destination.as_part_mut().region)
    }

    pub(super) fn copy_region(&self, source: Region, destination: Region) -> Result<()> {
        let (source, destination) = (self.own(source)?, self.own(destination)?);
        check_copy_lengths(source.len, destination.len)?;
        let _span = tracing::trace_span!("copy", bytes = source.bytes()).entered();
        let copy = Operation::Copy {
            source,
            destination,
        };
        self.context.lock().submit(self.device(), self.stream, copy)
    }

    /// Queues setting every byte of a buffer to zero.
    pub fn zero<T: Plain>(&self, destination: &mut impl WriteBuffer<T>) -> Result<()> {
        let zero = Operation::Zero(self.own(destination.as_part_mut().region)?);
        self.context.lock().submit(self.device(), self.stream, zero)
    }

    /// Queues setting every element of a buffer to `value`.
    pub fn fill<T: DeviceType>(
        &self,
        destination: &mut impl WriteBuffer<T>,
        value: T,
    ) -> Result<()> {
        let len = self.own(destination.as_part().region)?.len;
        Fill::run_kernel_call_interface(self, Grid::items(len), value, destination)
    }

    pub(super) fn own(&self, region: Region) -> Result<Region> {
        if region.runtime != self.context.id {
            return Err(Error::Invalid(format!("the buffer {FOREIGN_BUFFER}")));
        }
        Ok(region)
    }

    /// How much device memory the runtime holds, and has held.
    pub fn memory_usage(&self) -> MemoryUsage {
        self.context.lock().pool.usage()
    }

    /// Waits until the device is idle, and gives it back the memory of all dropped buffers.
    pub fn trim_memory(&self) -> Result<()> {
        let state = &mut *self.context.lock();
        state.pool.trim(self.device(), &state.timeline)
    }
}

impl<T: DeviceType> Buffer<T> {
    /// A new buffer of the same runtime, with a copy of this one's elements.
    pub fn try_clone(&self) -> Result<Self> {
        let rt = Runtime::of(&self.lease.context);
        let mut copy = Self::new(rt.allocate_to_overwrite::<T>(self.len(), MemoryKind::Device)?);
        rt.copy(self, &mut copy)?;
        Ok(copy)
    }
}
