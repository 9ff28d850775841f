//! HotSpot's count of what a thread has allocated.

use once_cell::race::OnceBox;

use super::view::View;
use super::walk::Layout;
use crate::quirks::Quirk;
use crate::{Live, Result};

/// Offsets from a thread's JNI environment, which is inside its record.
struct Fields {
    /// The bytes in buffers that it has finished, and outside any.
    finished: isize,
    start: isize,
    top: isize,
}

impl Fields {
    fn get(vm: &Live) -> Result<&'static Self> {
        static FIELDS: OnceBox<Fields> = OnceBox::new();
        FIELDS.get_or_try_init(|| {
            let (jni, view) = (Layout::get(vm)?.thread.jni, View::open(vm)?);
            let thread = view.at(0usize.wrapping_sub(jni), "JavaThread");
            let buffer = thread.member("_tlab", "ThreadLocalAllocBuffer")?;
            Ok(Box::new(Self {
                finished: thread.address_of("_allocated_bytes")? as isize,
                start: buffer.address_of("_start")? as isize,
                top: buffer.address_of("_top")? as isize,
            }))
        })
    }
}

/// The bytes that the current thread has allocated on the Java heap, as `ThreadMXBean` counts them.
/// On a virtual thread it is the carrier's count. After the first call it only reads three words.
///
/// A pause that begins during the call can put the answer out by one allocation buffer.
///
/// Fails with [`Unsupported`](crate::ErrorKind::Unsupported) except on Linux and the JDKs whose
/// frames the library knows.
pub fn allocated_bytes(vm: &Live) -> Result<u64> {
    let fields = Fields::get(vm)?;
    // SAFETY: the tables place these in a thread's record.
    let [finished, start, top] =
        [fields.finished, fields.start, fields.top].map(|offset| unsafe { read(vm, offset) });
    Ok(finished + if start == 0 { 0 } else { top.saturating_sub(start) })
}

/// How many more bytes the JVM means to count before the thread's next sample, on the JDKs that
/// miscount them. No table has this field, so the answer may be nonsense.
pub(super) fn bytes_until_sample(vm: &Live) -> Option<u64> {
    let fields = Quirk::SkewedSamples.applies().then(|| Fields::get(vm).ok())??;
    // SAFETY: the next word is in the record too, since the JNI environment comes after it.
    (fields.finished < -8).then(|| unsafe { read(vm, fields.finished + 8) })
}

/// # Safety
/// A word of a thread's record is this far from its JNI environment.
unsafe fn read(vm: &Live, offset: isize) -> u64 {
    let address = vm.as_raw_jni().addr().wrapping_add_signed(offset);
    // SAFETY: upheld by the caller, and the record is the current thread's own.
    unsafe { (address as *const u64).read_volatile() }
}
