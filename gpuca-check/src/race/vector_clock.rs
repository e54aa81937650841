//! A persistent vector clock, whose copies share structure.
//!
//! In a single-pass scan each block acquires the clocks of all earlier ones. With sharing, that
//! costs each block a few new nodes and not a full copy.

use std::rc::Rc;

/// For each key, which is a thread, a warp or a block: the time before which its accesses happen
/// before those of the clock's owner.
#[derive(Clone, Default)]
pub struct VectorClock(Option<Rc<Node>>);

/// A trie on the hashes of the keys, two bits a level.
enum Node {
    Leaf { hash: u64, time: u32 },
    Branch([VectorClock; 4]),
}

/// No two keys have the same hash.
fn hash(key: u64) -> u64 {
    key.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

fn digit(hash: u64, depth: u32) -> usize {
    (hash << (2 * depth) >> 62) as usize
}

impl VectorClock {
    pub fn of(key: u64, time: u32) -> Self {
        let hash = hash(key);
        Self(Some(Rc::new(Node::Leaf { hash, time })))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// 0 for an unknown key.
    pub fn time(&self, key: u64) -> u32 {
        let (mut part, mut depth) = (self, 0);
        loop {
            match part.0.as_deref() {
                Some(Node::Branch(parts)) => part = &parts[digit(hash(key), depth)],
                Some(&Node::Leaf { hash: found, time }) if found == hash(key) => return time,
                _ => return 0,
            }
            depth += 1;
        }
    }

    /// The later time for each key.
    pub fn join(&self, other: &Self) -> Self {
        self.join_at(other, 0)
    }

    fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    fn join_at(&self, other: &Self, depth: u32) -> Self {
        let (ours, theirs) = match (self.0.as_deref(), other.0.as_deref()) {
            (None, _) => return other.clone(),
            (Some(ours), Some(theirs)) if !self.is(other) => (ours, theirs),
            _ => return self.clone(),
        };
        if let (
            Node::Leaf { hash, time },
            Node::Leaf {
                hash: key,
                time: their_time,
            },
        ) = (ours, theirs)
            && hash == key
        {
            return if time >= their_time { self } else { other }.clone();
        }
        let (ours, theirs) = (self.parts(depth), other.parts(depth));
        let joined: [_; 4] = std::array::from_fn(|i| ours[i].join_at(&theirs[i], depth + 1));
        let same_as = |parts: &[Self; 4]| joined.iter().zip(parts).all(|(a, b)| a.is(b));
        if same_as(&ours) {
            self.clone()
        } else if same_as(&theirs) {
            other.clone()
        } else {
            Self(Some(Rc::new(Node::Branch(joined))))
        }
    }

    fn parts(&self, depth: u32) -> [Self; 4] {
        let mut parts: [Self; 4] = Default::default();
        match self.0.as_deref() {
            Some(Node::Branch(own)) => parts.clone_from(own),
            Some(Node::Leaf { hash, .. }) => parts[digit(*hash, depth)] = self.clone(),
            None => {}
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::VectorClock;

    #[test]
    fn a_join_has_the_later_time_of_every_key() {
        let gather = |step: usize, time: fn(u64) -> u32| {
            let times = (0..600)
                .step_by(step)
                .map(|key| VectorClock::of(key, time(key)));
            times.fold(VectorClock::default(), |all, time| all.join(&time))
        };
        let joined = gather(2, |key| key as u32 + 1).join(&gather(3, |_| 300));
        for key in 0..700 {
            let even = if key % 2 == 0 && key < 600 {
                key + 1
            } else {
                0
            };
            let third = if key % 3 == 0 && key < 600 { 300 } else { 0 };
            assert_eq!(joined.time(key.into()), u32::max(even, third), "{key}");
        }
    }
}
