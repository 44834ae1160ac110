//! Paths as Hadoop reads and prints them.

use std::path::Path;

use anyhow::{Result, ensure};

pub const NO_COLONS: &str = "Hadoop cannot use a path with a colon in it";

/// Whether an argument is a URL such as `hdfs://host/logs` or `file:/logs`, and so is Hadoop's to read.
pub fn as_url(argument: &Path) -> Option<&str> {
    argument.to_str().filter(|text| after_scheme(text).is_some())
}

fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once(':')?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    (is_scheme && rest.starts_with('/')).then_some(rest)
}

/// A URL's path. Hadoop fills in a host that was left out, so this is the part that stays as it was typed.
pub fn without_host(url: &str) -> &str {
    let Some(rest) = after_scheme(url) else { return url };
    rest.strip_prefix("//").map_or(rest, |hosted| hosted.find('/').map_or("/", |slash| &hosted[slash..]))
}

/// A URL's host and port.
pub fn host(url: &str) -> Option<&str> {
    after_scheme(url)?.strip_prefix("//")?.split('/').next()
}

/// Hadoop takes whatever comes before a colon in a name for a URL's scheme.
pub fn refuse_colon(url: &str) -> Result<()> {
    ensure!(!without_host(url).contains(':'), "{NO_COLONS}, as {url} has; use another name");
    Ok(())
}

/// The pattern that matches just `path`. `hadoop fs` takes every path for a pattern.
pub fn literal(path: &str) -> String {
    let escaped = |c| "\\*?[]{}".contains(c).then_some('\\').into_iter().chain([c]);
    path.chars().flat_map(escaped).collect()
}

/// As [`literal`], for `-input`, which also cuts at every comma outside braces.
pub fn literal_input(path: &str) -> String {
    literal(path).replace(',', "{\\,}")
}

/// As [`literal`], for the property that lists a job's inputs, which has its own layer of escapes.
pub fn literal_in_list(path: &str) -> String {
    literal(path).replace('\\', "\\\\").replace(',', "\\,")
}

/// A line of `hadoop fs -ls`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedFile {
    pub path: String,
    pub size: u64,
    pub is_folder: bool,
}

impl ListedFile {
    /// Owners, groups and paths may all hold spaces, so the fields are found from the date.
    pub fn parse(line: &str) -> Option<Self> {
        const DATE: &[u8] = b" 0000-00-00 00:00 ";
        let shape = |byte: &u8| if byte.is_ascii_digit() { b'0' } else { *byte };
        let at =
            line.as_bytes().windows(DATE.len()).position(|text| text.iter().map(shape).eq(DATE.iter().copied()))?;
        let size = line[..at].rsplit(' ').next()?.parse().ok()?;
        Some(Self { path: line[at + DATE.len()..].into(), size, is_folder: line.starts_with('d') })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_keeps_spaces_in_paths() {
        let line = "-rw-r--r--   3 lin domain users       1204 2019-03-01 08:15 hdfs:///logs/ 2019-03-01 08:15 a";
        let path = "hdfs:///logs/ 2019-03-01 08:15 a".into();
        assert_eq!(ListedFile::parse(line), Some(ListedFile { path, size: 1204, is_folder: false }));
        assert_eq!(ListedFile::parse("Found 2 items"), None);
    }

    #[test]
    fn a_path_is_the_same_with_any_host() {
        for url in ["hdfs://name:8020/a/b", "hdfs:///a/b", "hdfs:/a/b", "/a/b"] {
            assert_eq!(without_host(url), "/a/b");
        }
        assert_eq!(as_url(Path::new("logs/a:/b")), None);
    }
}
