struct Colour;

#[derive(jvmti::Options)]
struct Settings {
    colour: Colour,
}

fn main() {}
