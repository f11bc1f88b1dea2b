//! One copy in memory of whatever several checkouts have alike. Parts are known by a hash of their sources.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Weak};

use evo_core::lessons::parsed::ParsedLesson;
use evo_core::model::LessonId;
use evo_core::routing::Router;
use evo_core::routing::Skill;
use evo_core::text::digest;
use evo_core::text::yaml::Malformed;
use parking_lot::Mutex;

type Key = [u8; 16];

/// Each slot has a lock of its own: two loaders never build one part twice, and wait for no other part.
struct Pool<T>(Mutex<HashMap<Key, Arc<Mutex<Weak<T>>>>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
    fn try_get<E>(&self, key: Key, build: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        let slot = Arc::clone(self.0.lock().entry(key).or_default());
        let mut kept = slot.lock();
        let part = kept.upgrade().map_or_else(|| build().map(Arc::new), Ok)?;
        *kept = Arc::downgrade(&part);
        Ok(part)
    }

    fn get(&self, key: Key, build: impl FnOnce() -> T) -> Arc<T> {
        let Ok(part) = self.try_get(key, || Ok::<_, Infallible>(build()));
        part
    }

    fn drop_unused(&self) {
        self.0.lock().retain(|_, slot| Arc::strong_count(slot) > 1 || slot.lock().strong_count() > 0);
    }
}

#[derive(Default)]
pub struct SharedParts {
    lessons: Pool<ParsedLesson>,
    routers: Pool<Router>,
}

impl SharedParts {
    pub fn lesson(&self, id: LessonId, text: &str) -> Result<Arc<ParsedLesson>, Malformed> {
        self.lessons.try_get(digest(&[&id.to_string(), text]), || ParsedLesson::from_file(id, text))
    }

    pub fn router(&self, skills: Vec<Skill>) -> Arc<Router> {
        let described = serde_json::to_string(&skills).unwrap_or_default();
        self.routers.get(digest(&[&described]), || Router::new(skills))
    }

    pub fn drop_unused(&self) {
        self.lessons.drop_unused();
        self.routers.drop_unused();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_shared_while_it_is_in_use_and_no_longer() {
        let shared = SharedParts::default();
        let lesson = |text| shared.lesson(LessonId::default(), text).unwrap();
        let (first, same, other) = (lesson("Use pnpm."), lesson("Use pnpm."), lesson("Use tabs."));
        assert!(Arc::ptr_eq(&first, &same) && !Arc::ptr_eq(&first, &other));
        drop(other);
        shared.drop_unused();
        assert_eq!(shared.lessons.0.lock().len(), 1);
    }
}
