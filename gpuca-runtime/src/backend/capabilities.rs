//! What a device is and can do. The runtime asks this, and never a back end's name.

/// What a device states about itself when it is opened.
#[derive(Clone, Debug)]
pub struct Capabilities {
    /// For people, such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// The key of tuning tables, such as `sm_90` or `cpu`.
    pub architecture: String,
    /// Whether commands are asynchronous, so that they may be unfinished when `submit` returns and
    /// streams can overlap. If not, the runtime asks for a fault after each command.
    pub queues_work: bool,
    /// The runtime refuses a kernel or a launch that exceeds them, so the device never sees one.
    pub limits: Limits,
}

/// The largest kernel and launch that a device takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The blocks of a grid, by axis. The last is for `z` times the number of runs. No axis may
    /// exceed [`Limits::PORTABLE`], on which the range analysis relies.
    pub grid_blocks: [u32; 3],
    /// All arguments of a kernel together.
    pub argument_bytes: usize,
    /// Any one local variable.
    pub local_bytes: u64,
    /// Static and dynamic shared memory together, for one block.
    pub shared_bytes: usize,
}

impl Limits {
    /// What every supported GPU offers. A back end starts from these even if it could take more, so
    /// that a program that runs on it also runs on a GPU. Only shared memory differs between cards.
    pub const PORTABLE: Self = Self {
        grid_blocks: [i32::MAX as u32, 65_535, 65_535],
        // CUDA passes 32,764 bytes, and a back end adds arguments of its own.
        argument_bytes: 32_000,
        // CUDA's local memory for a thread. On the CPU more could overflow the stack.
        local_bytes: 512 << 10,
        shared_bytes: 48 << 10,
    };

    /// The same limits, with this much shared memory for a block.
    pub const fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self {
            shared_bytes,
            ..self
        }
    }
}
