use jvmti::options::{OptionValue, Options};

#[derive(Options)]
struct Tuple(bool);

#[derive(Options)]
enum NotAStruct {
    A,
}

#[derive(OptionValue)]
struct NotAnEnum;

#[derive(OptionValue)]
enum WithFields {
    Every(u32),
}

fn main() {}
