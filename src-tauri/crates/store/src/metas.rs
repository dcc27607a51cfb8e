//! What the library knows of events besides their JSON, and how a block stores that.

use rastro_model::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Result, SourceId, damaged};

/// Format 1 stored the metas as they are, after their number, which is never zero. This byte starts a list of steps.
const STEPS: u8 = 0;

const NANOS_PER_MILLI: i64 = 1_000_000;

/// The order of fields is part of the library's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventMeta {
    pub at: Timestamp,
    /// Its number within the run. It rises through the run's blocks, and never changes.
    pub place: u32,
    pub source: SourceId,
    pub line: u32,
    pub held_secret: bool,
    /// A later event with its id replaces it.
    pub revisable: bool,
    /// No event, but the withdrawal of the one with its id. Committing the run removes both.
    pub retraction: bool,
}

/// From one meta to the next. Small numbers take fewer bytes.
#[derive(Serialize, Deserialize)]
struct Step {
    /// In milliseconds if [`IN_MILLIS`] is set, and else in nanoseconds.
    time: i64,
    places: u32,
    source: SourceId,
    lines: i32,
    flags: u8,
}

const HELD_SECRET: u8 = 1;
const REVISABLE: u8 = 2;
const RETRACTION: u8 = 4;
const IN_MILLIS: u8 = 8;

const ORIGIN: EventMeta = EventMeta {
    at: Timestamp::from_nanos(0),
    place: 0,
    source: 0,
    line: 0,
    held_secret: false,
    revisable: false,
    retraction: false,
};

pub(crate) fn pack(metas: &[EventMeta]) -> Result<Vec<u8>> {
    let step = |(from, to): (&EventMeta, &EventMeta)| {
        let nanos = to.at.nanos().wrapping_sub(from.at.nanos());
        let in_millis = nanos % NANOS_PER_MILLI == 0;
        let flags = [
            (to.held_secret, HELD_SECRET),
            (to.revisable, REVISABLE),
            (to.retraction, RETRACTION),
            (in_millis, IN_MILLIS),
        ];
        Step {
            time: if in_millis { nanos / NANOS_PER_MILLI } else { nanos },
            places: to.place.wrapping_sub(from.place),
            source: to.source ^ from.source,
            lines: to.line.wrapping_sub(from.line).cast_signed(),
            flags: flags.into_iter().map(|(is_set, flag)| u8::from(is_set) * flag).sum(),
        }
    };
    let steps: Vec<_> = std::iter::once(&ORIGIN).chain(metas).zip(metas).map(step).collect();
    postcard::to_stdvec(&(STEPS, steps)).map_err(damaged)
}

pub(crate) fn unpack(bytes: &[u8]) -> Result<Vec<EventMeta>> {
    let [STEPS, steps @ ..] = bytes else { return postcard::from_bytes(bytes).map_err(damaged) };
    let mut last = ORIGIN;
    let take = |Step { time, places, source, lines, flags }| {
        let nanos = if flags & IN_MILLIS == 0 { time } else { time.wrapping_mul(NANOS_PER_MILLI) };
        last = EventMeta {
            at: Timestamp::from_nanos(last.at.nanos().wrapping_add(nanos)),
            place: last.place.wrapping_add(places),
            source: last.source ^ source,
            line: last.line.wrapping_add_signed(lines),
            held_secret: flags & HELD_SECRET != 0,
            revisable: flags & REVISABLE != 0,
            retraction: flags & RETRACTION != 0,
        };
        last
    };
    Ok(postcard::from_bytes::<Vec<Step>>(steps).map_err(damaged)?.into_iter().map(take).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_meta() -> impl Strategy<Value = EventMeta> {
        let nanos = prop_oneof![any::<i64>(), any::<i32>().prop_map(|millis| i64::from(millis) * NANOS_PER_MILLI)];
        (nanos, any::<[u32; 3]>(), any::<[bool; 3]>()).prop_map(
            |(nanos, [place, source, line], [held_secret, revisable, retraction])| EventMeta {
                at: Timestamp::from_nanos(nanos),
                place,
                source,
                line,
                held_secret,
                revisable,
                retraction,
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn metas_come_back_from_either_form(metas in prop::collection::vec(any_meta(), 1..20)) {
            prop_assert_eq!(&unpack(&pack(&metas).unwrap()).unwrap(), &metas);
            prop_assert_eq!(&unpack(&postcard::to_stdvec(&metas).unwrap()).unwrap(), &metas);
        }
    }
}
