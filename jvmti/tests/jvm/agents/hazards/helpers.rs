//! Classes of the agent's in the boot loader.

use std::path::Path;
use std::sync::OnceLock;

use jvmti::java::Array;
use jvmti::prelude::*;

use crate::{Hooks, word_of};

fn twice(_: &Hooks, _: &Live, number: i32) -> Result<i32> {
    Ok(2 * number)
}

fn fail(_: &Hooks, vm: &Live, class: String) -> Result {
    Err(Error::from_exception(&vm.new_exception(&class, "no")?))
}

/// The word is the folder that has the package `kit`.
pub(crate) fn helping(_: &mut Load<'_>) -> Result<Hooks> {
    let start = |vm: &Live| {
        let folder = Path::new(&word_of(vm)?).join("kit");
        let read = |name| std::fs::read(folder.join(format!("{name}.class")));
        let files = ["Api", "Api$Source", "Api$Base", "Api$Derived"].into_iter().map(read);
        let files = files.collect::<Result<Vec<_>, _>>()?;
        let helpers = vm.define_helpers(&Vec::from_iter(files.iter().map(Vec::as_slice)))?;
        helpers[0].bind_native("twice", twice)?;
        helpers[0].bind_native("fail", fail)
    };
    Ok(Hooks { start: Some(start), ..Hooks::default() })
}

/// Defines what the program hands it. Its hook puts other bytes in the place of any `Caster`.
pub(crate) fn defining_helpers(_: &mut Load<'_>) -> Result<Hooks> {
    static REPAIRED: OnceLock<Vec<u8>> = OnceLock::new();

    fn call(vm: &Live, step: i32, argument: Option<Object<'_>>) -> Result {
        let argument = argument.unwrap();
        let result = match step {
            0 => {
                let files: Array = argument.cast()?;
                let files = (0..files.len()).map(|index| files.get::<Vec<u8>>(index));
                let files = files.collect::<Result<Vec<_>>>()?;
                vm.define_helpers(&Vec::from_iter(files.iter().map(Vec::as_slice))).map(drop)
            }
            1 => return argument.cast::<Array>()?.to_vec().map(|it| drop(REPAIRED.set(it))),
            _ => argument.cast::<Class>()?.bind_native("twice", twice),
        };
        let text = result.map_or_else(|error| format!("{error:?}"), |()| "ok".to_owned());
        println!("{}", text.lines().next().unwrap_or_default());
        Ok(())
    }

    let repair = |_: &Env, file: &mut ClassFile<'_>| match (REPAIRED.get(), file.loader()) {
        (Some(good), Some(_)) if file.bytes().len() == good.len() => file.replace(good),
        _ => Ok(()),
    };
    Ok(Hooks { class_file: Some(repair), ..Hooks::of_call(call) })
}
