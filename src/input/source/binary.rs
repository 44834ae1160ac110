//! Recognising files that are not lines of text.

const SIGNATURES: [(&[u8], &str); 11] = [
    (b"PK\x03\x04", "a workbook or a zip archive; a workbook is read only from a local file"),
    (b"\xd0\xcf\x11\xe0", "an .xls workbook; save it as CSV"),
    (b"PAR1\x15", "a Parquet file, which is read only from a local file"),
    (b"ORC\n", "an ORC file; export it as text"),
    (b"Obj\x01", "an Avro file; export it as text"),
    (b"SEQ\x06", "a Hadoop SequenceFile; read it with `hadoop fs -text`"),
    (b"\xff\x06\x00\x00sNaPpY", SNAPPY),
    (b"\x82SNAPPY\x00", SNAPPY),
    (b"\xfd7zXZ\x00", "an xz archive; pipe it in with `xzcat`"),
    (b"SQLite format 3\x00", "an SQLite database; export the table as CSV"),
    (b"%PDF-", "a PDF document, not a table"),
];
const SNAPPY: &str = "compressed with Snappy, though not as Hadoop frames it; unpack it, and pipe that in";

/// What the file is and what to do about it, if `start` shows that it is not text.
pub fn describe_binary(start: &[u8], separator: &[u8]) -> Option<&'static str> {
    let start = &start[..start.len().min(4096)];
    // A NUL run is what a crash leaves in a log, and spoils only its own line.
    let bytes = || start.iter().zip(start.iter().skip(1)).filter(|pair| *pair != (&0, &0)).map(|pair| *pair.0);
    let is_control =
        |byte: &u8| *byte < 0x20 && !b"\t\n\r\x01\x02\x03\x0c\x1a\x1b\x1f".contains(byte) && !separator.contains(byte);
    let controls = bytes().filter(is_control).count();
    let signed = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
    if let Some((_, description)) = signed.filter(|(signature, _)| controls > 0 || *signature != b"ORC\n") {
        return Some(description);
    }
    if start.get(257..262) == Some(b"ustar") {
        return Some("a tar archive; unpack it, and name the folder");
    }
    let all_zero = start.len() > 1 && bytes().next().is_none();
    let zeros = || bytes().filter(|byte| *byte == 0).count();
    match controls > 3 && controls * 20 > start.len() {
        true if zeros() * 10 > controls * 9 && zeros() * 5 > start.len() => {
            Some("UTF-16 with no byte-order mark, or binary; try --encoding utf-16le")
        }
        is_binary => (is_binary || all_zero).then_some("a binary file, not lines of text"),
    }
}
