//! The daemon mostly rests, so it should not keep the memory of its busiest moment.

pub fn give_back() {
    evo_core::text::drop_caches();
    // glibc holds on to what is freed unless it is asked.
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, and may be called from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
