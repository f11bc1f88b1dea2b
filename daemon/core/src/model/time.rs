//! Moments in time, as they are stored and as they are shown.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

/// Milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Time(pub i64);

impl Time {
    const DAY: i64 = 86_400_000;

    pub fn plus_days(self, days: u32) -> Self {
        Self(self.0.saturating_add(i64::from(days) * Self::DAY))
    }

    pub fn minus_days(self, days: u32) -> Self {
        Self(self.0.saturating_sub(i64::from(days) * Self::DAY))
    }

    /// The local midnight that ends this day.
    pub fn end_of(day: Date) -> Option<Self> {
        Some(Self(
            day.tomorrow().ok()?.to_zoned_datetime(TimeZone::system()).ok()?.timestamp().as_millisecond(),
        ))
    }

    pub fn days_since(self, earlier: Self) -> f64 {
        (self.0 - earlier.0) as f64 / Self::DAY as f64
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or_default()
    }

    pub fn minute(self) -> String {
        self.timestamp().to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
    }

    /// The day on the user's calendar.
    pub fn date(self) -> Date {
        self.timestamp().to_zoned_datetime(TimeZone::system()).date()
    }
}

impl From<std::time::SystemTime> for Time {
    fn from(time: std::time::SystemTime) -> Self {
        Self(time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_millis() as i64)
    }
}

/// A time as commands and routes give it, in RFC 3339.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(from = "Timestamp", into = "Timestamp")]
#[schemars(!from, !into, with = "String", inline, extend("format" = "date-time"))]
pub struct Stamp(pub Time);

impl From<Timestamp> for Stamp {
    fn from(at: Timestamp) -> Self {
        Self(Time(at.as_millisecond()))
    }
}

impl From<Stamp> for Timestamp {
    fn from(at: Stamp) -> Self {
        at.0.timestamp()
    }
}

impl std::ops::Deref for Stamp {
    type Target = Time;

    fn deref(&self) -> &Time {
        &self.0
    }
}
