//! Fixed patterns, compiled on first use.
//!
//! A regex keeps a search cache for each thread that has used it, and never lets one go. After an import those
//! are most of the daemon's memory. A clone shares the compiled pattern but starts without caches.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

#[macro_export]
macro_rules! pattern {
    ($source:expr) => {
        $crate::text::compiled::Compiled::get({
            static PATTERN: $crate::text::compiled::Compiled<regex::Regex> =
                $crate::text::compiled::Compiled::new(|| {
                    regex::Regex::new($source).expect("a fixed pattern is valid")
                });
            &PATTERN
        })
    };
}

pub struct Compiled<T> {
    compile: fn() -> T,
    current: OnceLock<Mutex<Arc<T>>>,
}

type DropCaches = Box<dyn Fn() + Send>;
static IN_USE: Mutex<Vec<DropCaches>> = Mutex::new(Vec::new());

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Clone + Send + Sync> Compiled<T> {
    pub const fn new(compile: fn() -> T) -> Self {
        Self { compile, current: OnceLock::new() }
    }

    pub fn get(&'static self) -> Arc<T> {
        let current = self.current.get_or_init(|| {
            lock(&IN_USE).push(Box::new(|| self.drop_caches()));
            Mutex::new(Arc::new((self.compile)()))
        });
        Arc::clone(&lock(current))
    }

    fn drop_caches(&self) {
        if let Some(mut current) = self.current.get().map(lock) {
            *current = Arc::new(T::clone(&current));
        }
    }
}

pub(super) fn drop_caches() {
    lock(&IN_USE).iter().for_each(|drop_own| drop_own());
}
