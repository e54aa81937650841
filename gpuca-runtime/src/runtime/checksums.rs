//! Takes the checksums of a launch's outputs.

use super::Runtime;
use crate::{
    Argument, Checksum, Result, argument::Content, backend::LoweredKernel, checksum::hash_elements,
};

impl Runtime {
    /// The checksums since the last call, in the order of the launches. Empty without
    /// [`RuntimeSettings::checksums`](crate::RuntimeSettings::checksums).
    pub fn take_checksums(&self) -> Vec<Checksum> {
        std::mem::take(&mut self.context.lock().checksums)
    }

    pub(super) fn note_checksums(
        &self,
        kernel: &LoweredKernel,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let end = self.context.lock().timeline.end(self.stream);
        self.context.wait_for_point(end)?;
        let parameters = kernel.descriptor.parameters.iter().zip(&kernel.parameters);
        for ((parameter, slot), argument) in parameters.zip(arguments) {
            let Content::Write(region, _) = argument.content else {
                continue;
            };
            let bytes = self.context.download_bytes(region)?;
            let value = hash_elements(&kernel.module, slot.ty, &bytes, region.element_size);
            let checksum = Checksum {
                kernel: kernel.descriptor.family(),
                parameter: parameter.name,
                value,
            };
            if self.settings().print_checksums {
                eprintln!("{checksum}");
            }
            if self.settings().checksums {
                self.context.lock().checksums.push(checksum);
            }
        }
        Ok(())
    }
}
