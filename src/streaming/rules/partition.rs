//! Which reducer gets a key.

use bstr::ByteSlice;

use super::key_fields::KeyFields;

#[derive(Clone, Debug)]
pub enum Partitioner {
    /// `HashPartitioner`, the default.
    WholeKey,
    /// `KeyFieldBasedPartitioner`
    Fields(KeyFields),
}

/// A key's hash, which settles its reducer for any number of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyHash(i32);

impl Partitioner {
    pub fn hash(&self, key: &[u8]) -> KeyHash {
        let add = |hash: i32, unit: i32| hash.wrapping_mul(31).wrapping_add(unit);
        // Java's bytes are signed.
        let add_bytes = |hash, text: &[u8]| text.iter().map(|byte| i32::from(*byte as i8)).fold(hash, add);
        KeyHash(match self {
            Self::WholeKey => add_bytes(1, key),
            // With no options, it is the hash of a Java string.
            Self::Fields(fields) if fields.is_empty() => key.to_str_lossy().encode_utf16().map(i32::from).fold(0, add),
            Self::Fields(fields) => fields.of(key).fold(0, add_bytes),
        })
    }

    /// The bytes of `key` that decide its reducer.
    pub fn deciding_part(&self, key: &[u8]) -> Vec<u8> {
        match self {
            Self::Fields(fields) if !fields.is_empty() => bstr::join("\t", fields.of(key)),
            _ => key.to_vec(),
        }
    }

    /// The reducer, from 0, that gets `key`.
    pub fn reducer_of(&self, key: &[u8], reducers: u32) -> u32 {
        self.hash(key).reducer(reducers)
    }
}

impl KeyHash {
    pub fn reducer(self, reducers: u32) -> u32 {
        (self.0 & i32::MAX) as u32 % reducers
    }
}

/// The name of a reducer's output.
pub fn part_file(reducer: u32) -> String {
    format!("part-{reducer:05}")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Computed with Hadoop 3.5.0's own classes.
    #[test]
    fn keys_go_where_hadoop_sends_them() {
        for (key, hash, reducers) in [
            ("", 1, [1, 1, 1]),
            ("a", 128, [0, 2, 2]),
            ("20170001_android", -1_775_504_106, [0, 2, 4]),
            ("20170002_ios", -1_324_164_683, [1, 3, 0]),
            ("学费_ios", -1_094_031_874, [0, 4, 4]),
            ("4368907,1,10001082,1,12", -1_981_125_561, [1, 5, 0]),
        ] {
            assert_eq!(Partitioner::WholeKey.hash(key.as_bytes()), KeyHash(hash));
            assert_eq!([2, 6, 7].map(|count| Partitioner::WholeKey.reducer_of(key.as_bytes(), count)), reducers);
        }
    }
}
