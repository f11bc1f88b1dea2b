//! The hook's entry. Most of its time is the start of a process, so it does without what it can.

// Rust's own start-up reads /proc/self/maps, only to name a stack overflow.
#![no_main]

// With the unwinder linked in, there is no libgcc_s to load.
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    skill_evo_hook::run_hook()
}
