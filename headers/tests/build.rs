//! Gives the reference agents their linked entry points in this package alone. A cargo feature of
//! theirs would reach their ordinary builds too.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cfg=linked");
}
