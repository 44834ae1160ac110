//! The locale that Hadoop's commands run in. Java reads arguments and file names in the locale's encoding, and takes
//! ASCII for a locale that is not installed.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// These come first, because others may change how Java prints digits.
const PLAIN: [&str; 2] = ["C.UTF-8", "en_US.UTF-8"];

/// A UTF-8 locale that this machine has, if it has any.
pub fn utf8_locale() -> Option<&'static str> {
    static CHOSEN: LazyLock<Option<String>> = LazyLock::new(|| {
        match Command::new("locale").arg("-a").stdin(Stdio::null()).output() {
            Ok(listing) if listing.status.success() => choose(&String::from_utf8_lossy(&listing.stdout)),
            // musl has no `locale` command, and always has this one.
            _ => Some(PLAIN[0].into()),
        }
    });
    CHOSEN.as_deref()
}

fn choose(listing: &str) -> Option<String> {
    // glibc lists `C.utf8`, and takes either spelling.
    let names = listing.lines().map(|name| name.replace(".utf8", ".UTF-8")).filter(|name| name.ends_with(".UTF-8"));
    names.min_by_key(|name| PLAIN.iter().position(|plain| plain == name).unwrap_or(PLAIN.len()))
}
