//! The one place that reads the time of day.

use evo_core::model::Time;

pub fn now() -> Time {
    std::time::SystemTime::now().into()
}
