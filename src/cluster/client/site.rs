//! Hadoop's configuration files: what they say of where tasks run, and writing one.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use super::paths::host;

/// Where releases, Homebrew and old releases keep the files, from Hadoop's home.
const FOLDERS: [&str; 3] = ["etc/hadoop", "libexec/etc/hadoop", "conf"];
const FRAMEWORK: &str = "mapreduce.framework.name";
/// With several resource managers, each property's name ends in an id.
const RESOURCE_MANAGER: [&str; 2] = ["yarn.resourcemanager.hostname", "yarn.resourcemanager.address"];

/// The properties of an installation that bear on where its tasks run.
#[derive(Clone, Default)]
pub struct Site {
    properties: HashMap<String, String>,
    /// The URL of the default file system.
    file_system: String,
}

impl Site {
    /// `homes` are the folders that Hadoop may be installed in.
    pub fn read<'h>(homes: impl Iterator<Item = &'h PathBuf>, file_system: &str) -> Self {
        let usual = homes.flat_map(|home| FOLDERS.map(|folder| home.join(folder)));
        let folder =
            std::env::var_os("HADOOP_CONF_DIR").map(PathBuf::from).into_iter().chain(usual).find(|it| it.is_dir());
        let read = |name| properties_in(&folder.as_ref()?.join(name));
        // Assume Hadoop's default, `local`, only if mapred-site.xml could be read.
        let mapred = read("mapred-site.xml").map(|own| [vec![(FRAMEWORK.into(), "local".into())], own].concat());
        let properties = mapred.into_iter().chain(read("yarn-site.xml")).flatten().collect();
        Self { properties, file_system: file_system.into() }
    }

    /// Whether tasks run on this machine, once the user's `NAME=VALUE` properties are set.
    pub fn runs_tasks_here(&self, overrides: &[String]) -> bool {
        let own = self.properties.iter().map(|(name, value)| (&**name, &**value));
        let properties: HashMap<&str, &str> = own.chain(overrides.iter().filter_map(|it| it.split_once('='))).collect();
        let is_manager = |name: &str| RESOURCE_MANAGER.iter().any(|start| name.starts_with(start));
        // A value with a variable in it repeats another property.
        let mut managers = properties.iter().filter(|(name, value)| is_manager(name) && !value.contains("${"));
        match properties.get(FRAMEWORK) {
            Some(&"local") => true,
            // The default resource manager is this machine.
            Some(_) => managers.all(|(_, address)| is_this_machine(address)),
            // No other machine could reach a file system that is only here.
            None => self.file_system.starts_with("file:") || host(&self.file_system).is_some_and(is_this_machine),
        }
    }
}

/// A file for `-conf` that sets one property.
pub fn configuration(name: &str, value: &str) -> String {
    let value = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<configuration><property><name>{name}</name><value>{value}</value></property></configuration>\n")
}

fn properties_in(path: &Path) -> Option<Vec<(String, String)>> {
    let text = std::fs::read_to_string(path).ok()?;
    let document = roxmltree::Document::parse(&text).ok()?;
    let properties = document.descendants().filter(|node| node.has_tag_name("property")).filter_map(|property| {
        let part = |tag| Some(property.children().find(|child| child.has_tag_name(tag))?.text()?.trim().to_owned());
        part("name").zip(part("value"))
    });
    Some(properties.collect())
}

/// `address` is a host, with or without a port.
fn is_this_machine(address: &str) -> bool {
    let host = address.rsplit_once(':').filter(|_| !address.ends_with(']')).map_or(address, |(host, _)| host);
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(ip) => ip.is_loopback() || ip.is_unspecified(),
        Err(_) => host == "localhost" || sysinfo::System::host_name().is_ok_and(|own| own.eq_ignore_ascii_case(host)),
    }
}
