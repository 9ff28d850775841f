use jvmti::prelude::*;

fn replace(event: &mut ClassFile<'_>) -> Result {
    event.replace_unchecked(&[])
}

fn redefine(vm: &Live) -> Result {
    vm.redefine_classes_unchecked(&[])
}

fn main() {}
