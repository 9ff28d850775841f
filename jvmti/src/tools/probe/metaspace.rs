//! A retransformation makes a second copy of each class in Metaspace. Under `-XX:MaxMetaspaceSize`
//! that could leave the application without room for its next class.

use once_cell::race::OnceBox;

use crate::error::fail;
use crate::java::{Class, Global, Object};
use crate::quirks::flags;
use crate::{Error, ErrorKind, Live, Result, sys};

/// About what a class and each of its methods take.
const CLASS: usize = 2048;
const METHOD: usize = 512;
/// The flag's default is far above this.
const UNLIMITED: u64 = 1 << 46;

struct Limit {
    bytes: usize,
    /// The `MemoryPoolMXBean`, unless the JVM lacks that module or had no room for it.
    pool: Option<Global>,
}

static LIMIT: OnceBox<Option<Limit>> = OnceBox::new();

/// Loads classes, so it comes before the first probe.
pub(super) fn prepare(vm: &Live) {
    LIMIT.get_or_init(|| {
        let bytes = flags::word(c"MaxMetaspaceSize").filter(|&bytes| (bytes as u64) < UNLIMITED);
        Box::new(bytes.map(|bytes| {
            Limit {
                bytes,
                pool: find_pool(vm)
                    .inspect_err(|error| {
                        vm.warn(format_args!(
                            "cannot tell how much Metaspace is left, so probes get little: {error}"
                        ))
                    })
                    .ok(),
            }
        }))
    });
}

fn find_pool(vm: &Live) -> Result<Global> {
    // It loads the native library. Asking it for the pools would load some hundred classes more.
    vm.resolve(None, "Ljava/lang/management/ManagementFactory;", true)?;
    let helper = vm.resolve(None, "Lsun/management/ManagementFactoryHelper;", true)?;
    let pools: Object<'_> =
        helper.call_static("getMemoryPoolMXBeans", "()Ljava/util/List;", &[])?;
    for index in 0..pools.call::<i32>("size", "()I", &[])? {
        let pool: Object<'_> = pools.call("get", "(I)Ljava/lang/Object;", &[&index])?;
        if pool.call::<String>("getName", "()Ljava/lang/String;", &[])? == "Metaspace" {
            return committed(&pool).and_then(|_| Global::new(&pool));
        }
    }
    fail!(NotFound, "the JVM has no such pool")
}

fn committed(pool: &Object<'_>) -> Result<usize> {
    let usage: Object<'_> = pool.call("getUsage", "()Ljava/lang/management/MemoryUsage;", &[])?;
    Ok(usage.call::<i64>("getCommitted", "()J", &[])? as usize)
}

pub(super) enum Change {
    /// It needs room for the removal too.
    Install,
    Later,
}

/// Fails unless the copies of the classes leave a sixteenth of the limit free.
pub(super) fn check<'h>(
    vm: &Live,
    classes: impl IntoIterator<Item = &'h Global<Class<'static>>>,
    change: Change,
) -> Result {
    let Some(Some(Limit { bytes, pool })) = LIMIT.get() else { return Ok(()) };
    let size =
        |class: &Global<Class<'static>>| Ok(CLASS + METHOD * class.get(vm)?.methods()?.len());
    let one_copy = classes.into_iter().map(size).sum::<Result<usize>>()?;
    let needed = if matches!(change, Change::Install) { 2 * one_copy } else { one_copy };
    let room = match (pool, change) {
        (None, Change::Later) => return Ok(()),
        (Some(pool), _) if needed > 0 => {
            (bytes - bytes / 16).saturating_sub(committed(&pool.get(vm)?)?)
        }
        _ => bytes / 256,
    };
    if needed <= room {
        return Ok(());
    }
    let message = format!(
        "that takes about {} KiB of Metaspace, and {} KiB can be spared; select fewer classes, or \
         raise -XX:MaxMetaspaceSize",
        needed >> 10,
        room >> 10
    );
    Err(Error::new(ErrorKind::Refused, message).with_code(sys::JVMTI_ERROR_OUT_OF_MEMORY))
}
