use jvmti::prelude::*;
use jvmti::thread::Frame;

fn pop(frame: Frame<'_>) -> Result {
    frame.pop_unchecked()
}

fn force_return(frame: Frame<'_>) -> Result {
    frame.force_return_unchecked(&())
}

fn main() {}
