//! These folders are embedded whole, and cargo would not otherwise notice a change in them.

fn main() {
    println!("cargo::rerun-if-changed=assets/lessons");
    println!("cargo::rerun-if-changed=samples/scripts");
}
