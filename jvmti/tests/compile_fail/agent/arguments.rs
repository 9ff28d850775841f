use jvmti::prelude::*;

struct Unknown;

#[jvmti_agent(nmae = "x")]
impl Agent for Unknown {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}

struct Twice;

#[jvmti_agent(name = "a", name = "b")]
impl Agent for Twice {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}

struct NotText;

#[jvmti_agent(name = 3)]
impl Agent for NotText {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}

struct NotASymbol;

#[jvmti_agent(name = "my agent")]
impl Agent for NotASymbol {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}

struct Linkage;

#[jvmti_agent(linkage = "shared")]
impl Agent for Linkage {
    fn new(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}

fn main() {}
