//! Simple facts about a module, which the range analysis, the passes and the printer share.

pub mod inlining;
pub mod mentions;
pub mod needs;
pub mod uses;

/// The positions at which two states differ. Most of them is equal, and is skipped in chunks.
pub fn differences<'a, T: PartialEq>(
    one: &'a [T],
    other: &'a [T],
) -> impl Iterator<Item = usize> + 'a {
    const CHUNK: usize = 32;
    let chunks = one.chunks(CHUNK).zip(other.chunks(CHUNK)).enumerate();
    chunks
        .filter(|(_, (a, b))| a != b)
        .flat_map(|(chunk, (a, b))| {
            let differing = (0..a.len()).filter(move |&index| a[index] != b[index]);
            differing.map(move |index| chunk * CHUNK + index)
        })
}
