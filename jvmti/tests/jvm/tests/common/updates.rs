//! What an old update of a JDK lacks.

use jvmti::testing::Jdk;

/// Whether the library offers `compiled_method_load`. If not, it says that the test skips it.
pub(crate) fn reports_compiled_code(jdk: &Jdk) -> bool {
    let is_old = matches!((jdk.version(), jdk.update()), (8, ..382) | (11, ..9));
    if is_old {
        jdk.skip("this update does not report compiled code safely");
    }
    !is_old
}
