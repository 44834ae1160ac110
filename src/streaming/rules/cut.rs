//! How Hadoop cuts what a script prints into lines, and each line into key and value.

use bstr::ByteSlice;

/// Where a line's key ends: at this many separators.
#[derive(Clone, Debug)]
pub struct Cut {
    pub separator: Vec<u8>,
    pub key_fields: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct KeyValue<'a> {
    pub line: &'a [u8],
    pub key: &'a [u8],
    pub value: &'a [u8],
}

impl Default for Cut {
    fn default() -> Self {
        Self { separator: b"\t".into(), key_fields: 1 }
    }
}

impl Cut {
    /// A line with too few separators is all key.
    #[inline]
    pub fn record<'a>(&self, line: &'a [u8]) -> KeyValue<'a> {
        let end = match (&self.separator[..], self.key_fields) {
            // Nearly every job cuts at its first tab, and a search for one byte needs no setting up.
            ([byte], 1) => line.find_byte(*byte),
            (separator, fields) => line.find_iter(separator).nth(fields - 1),
        };
        match end {
            Some(end) => KeyValue { line, key: &line[..end], value: &line[end + self.separator.len()..] },
            None => KeyValue { line, key: line, value: b"" },
        }
    }

    pub fn records<'a>(&self, output: &'a [u8]) -> impl Iterator<Item = KeyValue<'a>> {
        hadoop_lines(output).map(|line| self.record(line))
    }
}

/// Lines as Hadoop reads them: a lone CR ends one too.
pub fn hadoop_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines().flat_map(|line| line.split(|byte| *byte == b'\r'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_with_too_few_separators_is_all_key() {
        let cut = Cut { separator: b",".into(), key_fields: 2 };
        let pairs: Vec<_> = cut.records(b"a,b,c,d\r\na,b\n").map(|record| [record.key, record.value]).collect();
        assert_eq!(pairs, [[&b"a,b"[..], b"c,d"], [b"a,b", b""]]);
    }
}
