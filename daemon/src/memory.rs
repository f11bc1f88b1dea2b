//! The daemon mostly rests, so it should not keep the memory of its busiest moment.

/// glibc holds on to what is freed unless it is asked.
pub fn give_back() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, and may be called from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
