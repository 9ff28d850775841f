use jvmti::options::{OptionValue, Options};

#[derive(Options)]
struct Unknown {
    #[option(defualt = "1")]
    limit: u32,
}

#[derive(Options)]
struct Unquoted {
    #[option(default = 1)]
    limit: u32,
}

#[derive(Options)]
struct Twice {
    #[option(default = "1", default = "2")]
    limit: u32,
}

#[derive(Options)]
#[option(rename = "x")]
struct OnTheType {}

#[derive(Options)]
struct Reserved {
    help: bool,
}

#[derive(Options)]
struct Untypeable {
    #[option(rename = "a,b")]
    limit: u32,
}

#[derive(Options)]
struct Clash {
    max_depth: u32,
    maxdepth: u32,
}

#[derive(OptionValue)]
enum Event {
    #[option(default)]
    Alloc,
}

fn main() {}
