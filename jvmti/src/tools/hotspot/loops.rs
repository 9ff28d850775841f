//! The methods in which HotSpot has compiled a loop while their call was running.

use super::view::View;
use super::walk::Methods;
use crate::Result;
use crate::error::fail;
use crate::java::Class;
use crate::quirks::flags;

/// It ends a list that was changed under the reader.
const MOST_LOOPS: usize = 4096;

/// The level of the optimising compiler.
const BEST: u8 = 4;

pub(crate) struct Loop {
    pub(crate) method: String,
    /// Whether the method is known to have been called again since.
    pub(crate) is_called_again: bool,
}

pub(crate) fn compiled_loops(class: &Class<'_>) -> Result<Vec<Loop>> {
    let view = View::open(class.env())?;
    let (memory, methods) = (&view.memory, Methods::read(&view)?);
    // A local reference is the address of a slot that holds the object's address.
    let (slot, offset) =
        (class.as_raw() as usize, view.global::<u32>("java_lang_Class", "_klass_offset")?);
    let object: usize = memory.read(slot)?;
    let record = view.at(memory.read(object.wrapping_add(offset as usize))?, "InstanceKlass");
    if memory.afresh(|memory| memory.read::<usize>(slot))? != object {
        fail!(Other, "a collection has moved the class");
    }

    let is_tiered = flags::find(c"TieredCompilation").is_some_and(flags::Flag::is_on);
    let (mut code, mut loops) = (record.follow("_osr_nmethods_head", "nmethod")?, Vec::new());
    for _ in 0..MOST_LOOPS {
        if code.address == 0 {
            break;
        }
        let method = code.follow("_method", "Method")?;
        let whole = method.follow("_code", "nmethod")?;
        // Among tiers, only another call takes the whole method to the best. The field is a byte on
        // some JDKs, and on the others that is its low one.
        let is_called_again =
            is_tiered && whole.address != 0 && whole.get::<u8>("_comp_level")? == BEST;
        if let Some([_, name]) = methods.names(memory, method.address) {
            loops.push(Loop { method: memory.java_string(name)?, is_called_again });
        }
        code = code.follow("_osr_link", "nmethod")?;
    }
    Ok(loops)
}
