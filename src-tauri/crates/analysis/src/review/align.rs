//! Aligns two sequences of steps. A plain diff knows only equal and unequal, so among many calls of one tool it
//! would pair the wrong ones; this weighs a pair that is the same above one that only shares its name.

use rastro_model::review::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub name: u64,
    /// Its arguments, its status and whether it went wrong.
    pub detail: u64,
}

const CHANGED_SCORE: u32 = 3;
const SAME_SCORE: u32 = 5;

/// Up to this many pairs (14,000 steps a side, 50 MB) the alignment is the best there is.
const EXACT_PAIRS: usize = 200_000_000;
/// Beyond, it looks this many steps ahead, so that time grows in line with the runs.
const LOOK_AHEAD: usize = 2048;

/// `Added` takes a step of `b`, `Removed` one of `a`, and the others one of each.
pub(super) fn align(a: &[Step], b: &[Step]) -> Vec<Change> {
    align_within(a, b, EXACT_PAIRS, LOOK_AHEAD)
}

fn align_within(mut a: &[Step], mut b: &[Step], exact_pairs: usize, look_ahead: usize) -> Vec<Change> {
    let mut changes = Vec::new();
    loop {
        let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        changes.extend(std::iter::repeat_n(Change::Same, shared));
        (a, b) = (&a[shared..], &b[shared..]);
        if a.len().saturating_mul(b.len()) <= exact_pairs {
            changes.extend(best(a, b));
            return changes;
        }
        // The far half of a window is aligned without knowing what follows, so it is aligned again in the next.
        for change in
            best(&a[..a.len().min(look_ahead)], &b[..b.len().min(look_ahead)]).into_iter().take(look_ahead / 2)
        {
            a = &a[usize::from(change != Change::Added)..];
            b = &b[usize::from(change != Change::Removed)..];
            changes.push(change);
        }
    }
}

fn best(a: &[Step], b: &[Step]) -> Vec<Change> {
    const PAIR: u8 = 0;
    const REMOVE: u8 = 1;
    const ADD: u8 = 2;
    // For each pair of positions, the best move from there, in two bits.
    let row_bytes = b.len().div_ceil(4);
    let mut moves = vec![0u8; a.len() * row_bytes];
    let mut scores = vec![0; b.len()];
    for (i, left) in a.iter().enumerate().rev() {
        let row = &mut moves[i * row_bytes..][..row_bytes];
        let (mut after_both, mut after_right) = (0, 0);
        for (j, (right, after_left)) in b.iter().zip(&mut scores).enumerate().rev() {
            let (mut score, mut choice) =
                if *after_left >= after_right { (*after_left, REMOVE) } else { (after_right, ADD) };
            if left.name == right.name {
                let paired = after_both + if left.detail == right.detail { SAME_SCORE } else { CHANGED_SCORE };
                if paired >= score {
                    (score, choice) = (paired, PAIR);
                }
            }
            row[j / 4] |= choice << (j % 4 * 2);
            (after_both, after_right, *after_left) = (*after_left, score, score);
        }
    }

    let (mut i, mut j, mut changes) = (0, 0, Vec::new());
    while i < a.len() && j < b.len() {
        let change = match (moves[i * row_bytes + j / 4] >> (j % 4 * 2)) & 3 {
            REMOVE => Change::Removed,
            ADD => Change::Added,
            _ if a[i] == b[j] => Change::Same,
            _ => Change::Changed,
        };
        i += usize::from(change != Change::Added);
        j += usize::from(change != Change::Removed);
        changes.push(change);
    }
    changes.extend(std::iter::repeat_n(Change::Removed, a.len() - i));
    changes.extend(std::iter::repeat_n(Change::Added, b.len() - j));
    changes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rastro_model::review::Change::*;

    use super::*;

    fn steps(pairs: impl IntoIterator<Item = (u64, u64)>) -> Vec<Step> {
        pairs.into_iter().map(|(name, detail)| Step { name, detail }).collect()
    }

    #[test]
    fn an_extra_call_of_one_tool_shifts_nothing() {
        let (a, b) = (steps([(1, 1), (1, 2), (1, 3)]), steps([(1, 9), (1, 1), (1, 2), (1, 4)]));
        assert_eq!(align(&a, &b), [Added, Same, Same, Changed]);
    }

    #[test]
    fn looking_ahead_finds_scattered_edits() {
        let a = steps((0..500).map(|n| (n % 3, n)));
        let b = steps((0..500).filter(|n| n % 50 != 7).map(|n| (n % 3, if n % 90 == 0 { 9999 } else { n })));
        assert_eq!(align_within(&a, &b, 0, 32), best(&a, &b));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_step_appears_once_under_a_true_name(
            a in prop::collection::vec((0..3u64, 0..2u64), 0..30),
            b in prop::collection::vec((0..3u64, 0..2u64), 0..30),
            exact_pairs in 0..900usize,
        ) {
            let (a, b) = (steps(a), steps(b));
            let (mut left, mut right) = (a.iter(), b.iter());
            for change in align_within(&a, &b, exact_pairs, 8) {
                match change {
                    Removed => prop_assert!(left.next().is_some()),
                    Added => prop_assert!(right.next().is_some()),
                    paired => {
                        let (left, right) = (left.next().unwrap(), right.next().unwrap());
                        prop_assert_eq!((left.name, left == right), (right.name, paired == Same));
                    }
                }
            }
            prop_assert_eq!((left.len(), right.len()), (0, 0));
        }
    }
}
