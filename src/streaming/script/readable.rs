//! What a confined script may read beside its own files: programs and their libraries.

use std::path::{Path, PathBuf};

use itertools::Itertools;

const SYSTEM: [&str; 6] = ["/usr", "/bin", "/lib", "/lib64", "/nix/store", "/sys/devices/system/cpu"];
const SYSTEM_FILES: [&str; 5] = ["/dev/random", "/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat"];
/// How the names of the settings in `/etc` start that programs need. Others may hold passwords.
const SETTINGS: [&str; 10] =
    ["ld.so", "localtime", "timezone", "locale", "passwd", "group", "nsswitch", "python", "perl", "java"];
/// Where an installation keeps what the programs in its `bin` need.
const BESIDE_PROGRAMS: [&str; 5] = ["lib", "lib64", "libexec", "conf", "pyvenv.cfg"];

/// The system's files and those of the programs in `program_folders`, less any of `secrets` among them.
pub fn toolchain(program_folders: impl Iterator<Item = PathBuf>, secrets: &[PathBuf]) -> Vec<PathBuf> {
    let is_setting = |path: &PathBuf| {
        path.file_name().is_some_and(|name| SETTINGS.iter().any(|start| name.to_string_lossy().starts_with(start)))
    };
    let mut wanted = SYSTEM.iter().chain(&SYSTEM_FILES).map(PathBuf::from).collect_vec();
    wanted.extend(children(Path::new("/etc")).filter(is_setting));
    // A version that pyenv keeps may be a link to an installation elsewhere.
    let versions = |shims: &Path| children(&shims.with_file_name("versions")).map(|version| version.join("bin"));
    let with_versions =
        |folder: PathBuf| folder.ends_with("shims").then(|| versions(&folder)).into_iter().flatten().chain([folder]);
    for folder in program_folders.filter(|folder| folder.is_absolute()).flat_map(with_versions) {
        // A version manager's shims start programs from anywhere in its folder.
        let installation = folder.parent().unwrap_or(&folder);
        wanted.extend(folder.ends_with("shims").then(|| installation.to_owned()));
        wanted.extend(BESIDE_PROGRAMS.iter().filter(|_| folder.ends_with("bin")).map(|name| installation.join(name)));
        wanted.push(folder);
    }
    let mut readable = Vec::new();
    for path in wanted.iter().flat_map(std::fs::canonicalize).sorted().dedup() {
        if !readable.iter().any(|allowed| path.starts_with(allowed)) {
            add_without_secrets(path, secrets, &mut readable);
        }
    }
    readable
}

/// Access is granted to whole trees, so a folder that holds a secret is replaced by its other contents.
fn add_without_secrets(path: PathBuf, secrets: &[PathBuf], readable: &mut Vec<PathBuf>) {
    if !secrets.iter().any(|secret| secret.starts_with(&path)) {
        readable.push(path);
    } else if !secrets.contains(&path) {
        children(&path)
            .filter(|child| !child.is_symlink())
            .for_each(|child| add_without_secrets(child, secrets, readable));
    }
}

pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
