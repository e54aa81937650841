//! Huge pages for a frame's columns. With small ones, faulting a column in and unmapping it takes
//! longer than reading it.

/// Asks for huge pages under the whole capacity of a new vector. The system may ignore that.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn on_huge_pages<T>(mut values: Vec<T>) -> Vec<T> {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (values.as_mut_ptr(), values.capacity() * size_of::<T>());
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let whole = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if whole > 0 {
        // SAFETY: the range lies in the vector's allocation, and the advice changes no byte of it.
        unsafe { libc::madvise(start.byte_add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
    }
    values
}

#[cfg(not(target_os = "linux"))]
pub fn on_huge_pages<T>(values: Vec<T>) -> Vec<T> {
    values
}
