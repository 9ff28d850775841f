//! HotSpot's count of what a thread has allocated.

use once_cell::race::OnceBox;

use super::view::View;
use super::walk::Layout;
use crate::{Live, Result};

/// Offsets from a thread's JNI environment, which is inside its record.
struct Fields {
    /// The bytes in buffers that it has finished, and outside any.
    finished: isize,
    start: isize,
    top: isize,
}

/// The bytes that the current thread has allocated on the Java heap, as `ThreadMXBean` counts them.
/// On a virtual thread it is the carrier's count. After the first call it only reads three words.
///
/// A pause that begins during the call can put the answer out by one allocation buffer.
///
/// Fails with [`Unsupported`](crate::ErrorKind::Unsupported) except on Linux x86-64 with JDK 8, 11,
/// 17, 21 or 25.
pub fn allocated_bytes(vm: &Live) -> Result<u64> {
    static FIELDS: OnceBox<Fields> = OnceBox::new();
    let fields = FIELDS.get_or_try_init(|| -> Result<_> {
        let (jni, view) = (Layout::get(vm)?.thread.jni, View::open(vm)?);
        let thread = view.at(0usize.wrapping_sub(jni), "JavaThread");
        let buffer = thread.member("_tlab", "ThreadLocalAllocBuffer")?;
        Ok(Box::new(Fields {
            finished: thread.address_of("_allocated_bytes")? as isize,
            start: buffer.address_of("_start")? as isize,
            top: buffer.address_of("_top")? as isize,
        }))
    })?;
    let [finished, start, top] = [fields.finished, fields.start, fields.top].map(|offset| {
        let address = vm.as_raw_jni().addr().wrapping_add_signed(offset);
        // SAFETY: it is a word in the current thread's own record.
        unsafe { (address as *const u64).read_volatile() }
    });
    Ok(finished + if start == 0 { 0 } else { top.saturating_sub(start) })
}
